#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/json.hpp"

// A history's first line.
namespace peakproof {

inline constexpr int history_format = 1;

/// Enough to read the scenario again. ${env:…} stays unexpanded, and literal secrets are removed.
struct StoredScenario {
    json::value source;
    std::string variant;
    std::map<std::string, std::string> overrides;
    std::map<std::string, std::string> params;  ///< As in force.
    json::value resolved;
};

struct Header {
    int format = history_format;
    std::string version;
    std::string started;  ///< RFC 3339.
    std::string command;
    std::uint64_t seed = 0;
    StoredScenario scenario;
};

}  // namespace peakproof
