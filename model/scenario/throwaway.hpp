#pragma once

#include "model/scenario/scenario.hpp"

namespace peakproof {

inline constexpr std::string_view throwaway_brokers = "kafka:9092";

// How an application logs in to a throwaway database.
inline constexpr std::string_view throwaway_user = "app";
inline constexpr std::string_view throwaway_password = "throwaway";
inline constexpr std::string_view throwaway_database = "app";

/// Fills in the logins and the server of a database that the run starts itself.
void point_at_throwaway(const std::string& name, Database& database);

/// The manifests of every throwaway server that the scenario asks for.
std::vector<yaml::Node> throwaway_manifests(const Scenario& scenario);

}  // namespace peakproof
