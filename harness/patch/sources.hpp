#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "checks/audit/options.hpp"
#include "harness/patch/mirror.hpp"
#include "harness/patch/tree.hpp"
#include "harness/scenario/scenario_reader.hpp"

namespace peakproof::patch {

/// Among the objects, this key has the scenario's own settings, with params filled in.
inline constexpr auto scenario_key = "the scenario";

/// The user's files, and how objects are read from them.
struct Sources {
    fs::path scenario_file;  ///< Empty where there are only manifests.
    std::string variant;
    Overrides overrides;  ///< From --set: a scenario's, or else a chart's.
    Scenario scenario;    ///< The paths of its `deploy` are absolute here.
    audit::Options options;
    std::shared_ptr<Secrets> secrets = std::make_shared<Secrets>();
    std::vector<Difference> absolute_paths;  ///< Those that the scenario's file gives so.
    std::function<std::vector<yaml::Node>(const Mirror&, const Overrides&)> read;

    /// Another of the deployed files that is the same one, through a symbolic link.
    std::optional<fs::path> linked_with(const fs::path& file) const;
    /// Copies what must not be a link: kustomize refuses them, and a scenario's paths count from its folder.
    void copy_to(Mirror& mirror) const;
    /// In the scenario's own file, absolute paths are turned to the mirror. A file that is emptied goes.
    void put(Mirror& mirror, const fs::path& file, std::string text) const;
    /// A map of the objects, by what a scenario's patch calls them. It leaves out what follows from other values: the
    /// hash that kustomize puts in a name, and checksums. Each knows the user's file that it came from.
    yaml::Node objects(const Mirror& mirror, const Overrides& with) const;
};

Sources sources_of(const ScenarioRequest& request, const Catalogue& catalogue);
/// `set` is the same for all of them. Unfilled templates are let through, as in an audit.
Sources sources_of(std::vector<Deployable> manifests, const audit::Options& options);

/// A plain file, a kustomization's own file, or a chart's template.
fs::path origin_of(const yaml::Node& object);
bool is_rendered(const yaml::Node& object);
bool is_throwaway(const yaml::Node& object);

}  // namespace peakproof::patch
