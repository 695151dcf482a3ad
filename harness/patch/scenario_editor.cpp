#include <algorithm>

#include "harness/patch/editors.hpp"
#include "manifests/names.hpp"
#include "model/scenario/objects.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

bool switches_patches(const Written& scenario, const std::string& param) {
    const auto* patches = written_at(scenario, Path{"patches"});
    return patches != nullptr && std::ranges::any_of(patches->children, [&](const Written& patch) {
               return (written_text(patch, Path{"when"}) + written_text(patch, Path{"unless"}))
                   .contains("${" + param + "}");
           });
}

bool edit_param(Workbench& bench, const YamlText& text) {
    const auto& sources = bench.sources();
    const auto& scenario = text.documents().at(0);
    const auto* params = written_at(scenario, Path{"params"});
    if (params == nullptr || swaps_between(bench.wanted().from, bench.wanted().to).empty()) return false;
    for (const auto& param : params->children) {
        if (sources.overrides.contains(param.key) || switches_patches(scenario, param.key)) continue;
        Path path{"variants", sources.variant, param.key};
        if (written_at(scenario, path) == nullptr) path = {"params", param.key};
        const auto value = written_text(scenario, path);
        // Its type is that of the place where it is used, so its quotes stay.
        const auto holds_it = [&](const Swap& swap) { return !places_of(swap.from, value).empty(); };
        if (std::ranges::any_of(swaps_between(bench.wanted().from, bench.wanted().to), holds_it) &&
            edit_at(bench, sources.scenario_file, 0, path, param.key))
            return true;
    }
    return false;
}

/// The wanted field, as one key of one of the scenario's patches would set it.
struct PatchField {
    Path path;  ///< In the scenario.
    Node to;
};

std::optional<Path> rest_after(Steps path, Steps start) {
    if (!begins_with(path, start)) return {};
    return Path(std::from_range, path.subspan(start.size()));
}

std::vector<PatchField> ways_to_say(const Workbench& bench, const peakproof::Patch& patch, const Path& entry) {
    const auto& object = bench.object();
    const auto path = bench.path();
    const auto& to = bench.wanted().to;
    std::vector<PatchField> ways;
    if (const auto* pod = pod_spec_of(object)) {
        Path pod_path;
        visit_nodes(object, [&](const Path& at, const Node& node) {
            if (&node == pod) pod_path = at;
        });
        const auto in_pod = rest_after(path, pod_path).value_or(Path());
        const auto& first = node_at(*pod, Path{"containers", std::size_t{0}, "name"}).text;
        if (in_pod.size() > 2 && in_pod[1] == Step(Item{patch.in_container.empty() ? first : patch.in_container})) {
            const auto inner = Steps(in_pod).subspan(2);
            if (inner.size() > 1 && inner[0] == Step("env") && to)
                ways.push_back({joined(entry, Path{"env", text_of(inner[1])}), inner.size() == 2 ? to["value"] : to});
            ways.push_back({joined(joined(entry, Path{"container"}), inner), to});
        }
        if (!in_pod.empty()) ways.push_back({joined(joined(entry, Path{"pod"}), in_pod), to});
    }
    if (path.size() == 2 && path[0] == Step("stringData")) ways.push_back({joined(entry, Path{"data", path[1]}), to});
    if (!path.empty()) ways.push_back({joined(entry, path), to});
    return ways;
}

enum class Say { none, part_of_the_way, taken_away, the_field };

Say say_in(const Written& scenario, const Path& entry, const Path& path) {
    const auto trail = follow(scenario, path);
    if (trail.size() > path.size()) return Say::the_field;
    if (trail.size() <= entry.size() + 1) return Say::none;
    return trail.back()->form == Written::Form::null ? Say::taken_away : Say::part_of_the_way;
}

bool says_nothing_more(const YamlText& text, const Path& entry) {
    return std::ranges::all_of(written_at(text.documents().at(0), entry)->children, [](const Written& field) {
        return manifest::one_of(field.key, {"object", "when", "unless", "in_container"});
    });
}

bool edit_patch_field(Workbench& bench, const YamlText& text, const Path& entry, const PatchField& field) {
    const auto try_text = [&](const std::string& edited) {
        return bench.try_edit(wanted_key(bench), {{bench.sources().scenario_file, edited}});
    };
    if (field.to)
        return std::ranges::any_of(texts_with(text, 0, field.path, {{}, bench.wanted().from, field.to}), try_text);
    // A null is needed only if the manifests have the field too.
    const YamlText without(text.with(0, field.path, {}));
    return try_text(says_nothing_more(without, entry) ? without.with(0, entry, {}) : without.text()) ||
           try_text(text.with(0, field.path, plain_node("null")));
}

std::vector<peakproof::Patch> patches_of(const Workbench& bench) {
    return bench.scenario_part<std::vector<peakproof::Patch>>("patches");
}

/// Of the patches that apply to the object, the last first.
std::vector<std::size_t> patches_in_force(const Workbench& bench, const YamlText& text) {
    const auto* written = written_at(text.documents().at(0), Path{"patches"});
    const auto patches = patches_of(bench);
    std::vector<std::size_t> found;
    for (auto index = patches.size(); written != nullptr && index-- > 0;) {
        const auto& patch = patches[index];
        if (patch.when && !patch.unless && Step(patch.object) == bench.wanted().path.front()) found.push_back(index);
    }
    return found;
}

bool edit_patches(Workbench& bench, const YamlText& text, const std::function<bool(Say)>& is_enough) {
    for (const auto index : patches_in_force(bench, text)) {
        const Path entry{"patches", index};
        for (const auto& field : ways_to_say(bench, patches_of(bench)[index], entry)) {
            if (is_enough(say_in(text.documents().at(0), entry, field.path)) &&
                edit_patch_field(bench, text, entry, field))
                return true;
        }
    }
    return false;
}

bool is_any_say(const Workbench& bench, const std::function<bool(Say)>& counts) {
    if (bench.sources().scenario_file.empty()) return false;
    const YamlText text(bench.text_of(bench.sources().scenario_file));
    for (const auto index : patches_in_force(bench, text)) {
        const Path entry{"patches", index};
        for (const auto& field : ways_to_say(bench, patches_of(bench)[index], entry)) {
            if (counts(say_in(text.documents().at(0), entry, field.path))) return true;
        }
    }
    return false;
}

// These change a part of a flag or of a file.
bool edit_patched_settings(Workbench& bench, const YamlText& text) {
    if (swaps_between(bench.wanted().from, bench.wanted().to).empty()) return false;
    for (const auto index : patches_in_force(bench, text)) {
        for (const auto* section : {"settings", "replace"}) {
            const auto* settings = written_at(text.documents().at(0), Path{"patches", index, section});
            for (const auto& setting :
                 settings != nullptr ? std::span(settings->children) : std::span<const Written>()) {
                if (edit_at(bench, bench.sources().scenario_file, 0, Path{"patches", index, section, setting.key},
                            setting.key))
                    return true;
            }
        }
    }
    return false;
}

bool is_from_patch(const Workbench& bench, Steps path) {
    const auto& file = node_at(bench.object(), path).where.file;
    return file && fs::path(*file).filename() == bench.sources().scenario_file.filename() && !path.empty();
}

bool lies_in_patch(const Workbench& bench) {
    auto path = bench.path();
    while (!node_at(bench.object(), path)) path = path.first(path.size() - 1);
    return is_from_patch(bench, path);
}

// Such as a sidecar, which the manifests know nothing of.
bool lies_in_added_item(const Workbench& bench) {
    for (auto path = bench.path(); !path.empty(); path = path.first(path.size() - 1)) {
        if (std::holds_alternative<Item>(path.back()) && is_from_patch(bench, path)) return true;
    }
    return false;
}

}  // namespace

bool edit_scenario(Workbench& bench) {
    const auto& file = bench.sources().scenario_file;
    if (file.empty()) return false;
    const YamlText text(bench.text_of(file));
    if (edit_param(bench, text)) return true;
    if (bench.objection()) throw Declined(*bench.objection());  // A shared param is not to be written over.
    if (bench.wanted().path.front() == Step(scenario_key))
        return edit_at(bench, file, 0, bench.path(), dotted(bench.path()));
    return edit_patches(bench, text, [](Say say) { return say >= Say::taken_away; }) ||
           edit_patched_settings(bench, text) || (lies_in_added_item(bench) && extend_scenario_patches(bench));
}

Texts with_scenario_forgetting(const Workbench& bench, Texts texts) {
    const auto& file = bench.sources().scenario_file;
    if (file.empty()) return texts;
    auto text = bench.text_of(file);
    const auto patches = patches_of(bench);
    for (auto index = patches.size(); index-- > 0;) {
        if (patches[index].object == bench.object().key) text = YamlText(text).with(0, Path{"patches", index}, {});
    }
    const auto deploy = bench.scenario_part<std::vector<Deployable>>("deploy");
    for (auto index = deploy.size(); index-- > 0;) {
        if (texts.front().second.empty() && whole_path(file.parent_path() / deploy[index].path) == texts.front().first)
            text = YamlText(text).with(0, Path{"deploy", index}, {});
    }
    if (text != bench.text_of(file)) texts.emplace_back(file, text);
    return texts;
}

bool is_said_by_scenario_patch(const Workbench& bench) {
    return is_any_say(bench, [](Say say) { return say >= Say::taken_away; });
}

bool add_to_scenario_patches(Workbench& bench) {
    const YamlText text(bench.text_of(bench.sources().scenario_file));
    return edit_patches(bench, text, [](Say say) { return say == Say::part_of_the_way; }) ||
           edit_patches(bench, text, [](Say say) { return say == Say::none; });
}

// Anything else that went into a scenario's patch would mend the rehearsal, and leave production as it is.
bool extend_scenario_patches(Workbench& bench) {
    if (bench.sources().scenario_file.empty() || bench.path().empty()) return false;
    return (lies_in_patch(bench) || is_throwaway(bench.object()) ||
            is_any_say(bench, [](Say say) { return say == Say::taken_away; })) &&
           add_to_scenario_patches(bench);
}

}  // namespace peakproof::patch
