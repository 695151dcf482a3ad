#pragma once

// Reads a scenario's JSON Schema, which comes from each `describe`, as tables of keys.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/json.hpp"

namespace peakproof::reference {

struct Key {
    std::string path;  ///< Such as during.NAME.p99.
    std::string help;
    bool required = false;
    std::vector<std::string> choices;
    std::string topic;  ///< The topic that lists its own keys, if it has some that are not listed here.
};

/// The schema of the key at a dotted path, which leaves out list indices and the names that users choose.
/// Throws if there is none.
const json::value& schema_at(const json::value& root, const std::string& path);

/// The schemas of a setting's own keys, or null if it has none.
const json::value& keys_of(const json::value& setting);

/// Every key beneath a setting. It does not go into a key whose own keys are those of one of `topics`.
std::vector<Key> key_table(const json::value& setting, const std::set<std::string>& omitted,
                           const std::map<std::string, json::value>& topics);

}  // namespace peakproof::reference
