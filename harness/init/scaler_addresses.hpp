#pragma once

#include <expected>
#include <functional>
#include <optional>
#include <string>

#include "harness/init/server_addresses.hpp"
#include "support/json.hpp"

namespace peakproof {

/// The throwaway server and database that take the place of an address, if any do.
using ThrowawayFor = std::function<std::optional<std::pair<std::string, std::string>>(const ServerAddress&)>;

/// All the triggers of a ScaledObject, once those that name a replaced server are led to its throwaway. Empty if none
/// does, or if the object is of another kind. The error says why they cannot be written out.
std::expected<json::array, std::string> triggers_led_away(const yaml::Node& object, const ThrowawayFor& throwaway_for);

}  // namespace peakproof
