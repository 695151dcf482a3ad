#pragma once

#include "harness/cli/command.hpp"
#include "harness/cli/out_folder.hpp"
#include "harness/conductor/conductor.hpp"

namespace peakproof::cli {

std::string file_name_from(std::string name);
std::string catalogue_help();

/// The flags that pick a scenario's variant and settings.
struct ScenarioOptions {
    std::string variant;
    std::vector<std::string> assignments;

    void declare(CLI::App& command);
    LoadedScenario read(const fs::path& path, const Destination& destination = {}, const Overrides& further = {}) const;
};

/// The flags that every command which runs a scenario shares.
struct RehearsalOptions {
    ScenarioOptions scenario;
    SiteOptions site;
    fs::path out;
    std::optional<std::uint64_t> seed;
    std::optional<std::uint16_t> metrics_port;
    std::optional<std::string> fit;  ///< "auto", or a share of production's size.
    bool fail_fast = false;

    void declare(CLI::App& command);

    /// The scenario as it will run there: at its size, and translated.
    LoadedScenario read_for(const Site& where, const fs::path& path, const Overrides& further = {}) const;

    /// --out, or a new folder under runs/. Refuses one that is in use, or where a file would be overwritten.
    OutFolder folder_for(const std::string& name) const;
    RunOptions run_options(const fs::path& path, const LoadedScenario& loaded, const fs::path& folder) const;
};

}  // namespace peakproof::cli
