#pragma once

// The words that may follow a command, for completion and for suggestions.

#include <string>
#include <vector>

#include <CLI/App.hpp>

namespace peakproof::cli {

inline std::vector<std::string> options_of(const CLI::App& command) {
    std::vector<std::string> names;
    for (const auto* option : command.get_options()) {
        for (const auto& name : option->get_lnames()) names.push_back("--" + name);
    }
    return names;
}

inline std::vector<std::string> listed_subcommands_of(const CLI::App& command) {
    std::vector<std::string> names;
    for (const auto* each : command.get_subcommands({})) {
        if (!each->get_group().empty()) names.push_back(each->get_name());
    }
    return names;
}

}  // namespace peakproof::cli
