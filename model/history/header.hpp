#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "support/json.hpp"

// A history's first line.
namespace peakproof {

inline constexpr int history_format = 2;

/// Enough to judge the scenario again. What is not known to be safe has a stand-in; see docs/secrets.md.
struct StoredScenario {
    json::value source;  ///< For judging. It still has its ${params}.
    std::string variant;
    std::map<std::string, std::string> overrides;
    std::map<std::string, std::string> params;  ///< As in force.
    json::value resolved;                       ///< For people to read.
    int form = 1;                               ///< Which rules stored it. The first form has no such field.
};

struct Header {
    int format = history_format;
    std::string version;
    std::string started;  ///< RFC 3339.
    std::string command;
    std::uint64_t seed = 0;
    StoredScenario scenario;
    std::string scenario_path;  ///< From the run's folder. Empty where it was not kept.
    std::string files_digest;   ///< Of the scenario and its manifests, likewise.
};

}  // namespace peakproof
