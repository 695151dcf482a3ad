#pragma once

#include "harness/patch/words.hpp"
#include "harness/patch/workbench.hpp"
#include "harness/patch/yaml_text.hpp"

/// Each knows one way of writing manifests, and tries on the bench the edits that a person might make there, the
/// likeliest first. It returns true once one is kept.
namespace peakproof::patch {

/// A param, a scenario's patch that has the last word on the field, or a setting of the scenario itself.
bool edit_scenario(Workbench& bench);
/// The patches that put in place what the field is in, or took it away.
bool extend_scenario_patches(Workbench& bench);
/// Whether a patch in force sets the field or takes it away.
bool is_said_by_scenario_patch(const Workbench& bench);
/// Any patch in force for the object, the nearest to the field first.
bool add_to_scenario_patches(Workbench& bench);
/// Beside these edits, which take an object away: the scenario without its patches for it, or its file.
Texts with_scenario_forgetting(const Workbench& bench, Texts texts);
bool edit_plain_file(Workbench& bench);
bool edit_overlay(Workbench& bench);
bool edit_chart_values(Workbench& bench);

/// Each try runs Helm or kustomize, and a guess this far down the list is as good as never right.
inline constexpr std::size_t most_guesses = 25;

/// The texts in which a path has the wanted value. A placeholder is never written over, nor a long text laid out anew.
std::vector<std::string> texts_with(const YamlText& text, std::size_t document, Steps path, const Difference& wanted);
/// Tries those in a file.
bool edit_at(Workbench& bench, const fs::path& file, std::size_t document, Steps path, const std::string& key);

/// Where a text has objects of a kind, at its top or among the `items` of a list.
struct WrittenObject {
    std::size_t document = 0;
    Path path;
    std::string name, name_space;
};
std::vector<WrittenObject> objects_of_kind(const YamlText& text, const std::string& kind);

/// What the user would call the wanted field, such as "DB_POOL_SIZE" or "resources.limits.cpu".
std::string wanted_key(const Workbench& bench);
/// The words by which a name or a line that sets it may be told.
std::vector<std::string> wanted_words(const Workbench& bench);

}  // namespace peakproof::patch
