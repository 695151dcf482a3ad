#include "harness/patch/patch.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "harness/patch/editors.hpp"
#include "harness/patch/intent.hpp"
#include "harness/patch/line_diff.hpp"
#include "harness/patch/secret_lines.hpp"
#include "manifests/manifest_files.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

/// What to write by hand. Of a longer text it gives only the word, as the rest may be secret.
std::string snippet_for(const std::vector<Difference>& wanted, const Secrets& secrets) {
    Node objects;
    std::string notes;
    for (const auto& [path, from, to] : wanted) {
        const auto swaps = swaps_between(from, to);
        if (path.size() == 1 && !to) {
            notes += fmt::format("# Take away {}.\n", text_of(path[0]));
        } else if (is_inside_text({path, from, to})) {
            notes += fmt::format("# In {} of {}, change {} to {}.\n", dotted(Steps(path).subspan(1)), text_of(path[0]),
                                 swaps.front().from, swaps.front().to);
        } else {
            put(objects, path, to ? to : plain_node("null"));
        }
    }
    for (const auto& object : objects.children) notes += fmt::format("# {}\n{}\n", object.key, block_text(object, {}));
    const auto hidden = secret_lines_in(notes, secrets);
    std::string shown;
    for (const auto line : lines_of(notes)) {
        shown +=
            hidden.contains(std::string(trim(line))) && !line.starts_with('#')
                ? fmt::format("{}# Your own line, which holds a secret.\n", line.substr(0, line.find_first_not_of(' ')))
                : line;
    }
    return secrets.blank_out(shown);
}

void rule_out_flags(Workbench& bench) {
    for (const auto& [key, value] : bench.sources().overrides) {
        for (const auto& [from, to] : swaps_between(bench.wanted().from, bench.wanted().to)) {
            for (const auto at : places_of(from, value))
                bench.rule_out_flag(key, std::string(value).replace(at, from.size(), to));
        }
    }
}

// Half of a block in the manifests, such as a probe's second handler, would break them wherever the patch is not in
// force.
bool belongs_in_scenario_patches(Workbench& bench, const std::vector<Difference>& parts) {
    return parts.size() > 1 && std::ranges::any_of(parts, [&](const Difference& part) {
               bench.aim_at(part, {});
               return is_said_by_scenario_patch(bench);
           });
}

void place_wanted(Workbench& bench, bool only_in_scenario) {
    const auto object = bench.object();
    const bool is_written = object.key != scenario_key && !is_throwaway(object);
    const auto file = is_written ? origin_of(object) : bench.sources().scenario_file;
    const bool is_overlay = is_rendered(object) && file == recipe_in(file.parent_path());
    const bool is_chart = is_rendered(object) && !is_overlay;
    auto* edit_source = is_chart ? edit_chart_values : edit_plain_file;
    if (is_overlay) edit_source = edit_overlay;
    if (only_in_scenario) edit_source = add_to_scenario_patches;
    try {
        rule_out_flags(bench);
        if (edit_scenario(bench) || ((is_written || only_in_scenario) && edit_source(bench)) ||
            extend_scenario_patches(bench))
            return;
    } catch (const BadInput& error) {
        throw Declined(fmt::format("{} cannot be edited: {}.", shown_path(file), error.what()));
    }
    if (bench.objection()) throw Declined(*bench.objection());
    throw Declined(is_chart
                       ? fmt::format("The chart has no value for {}, so its template {} needs the change.",
                                     wanted_key(bench), shown_path(file))
                       : fmt::format("No edit to {} was found that sets {}.", shown_path(file), wanted_key(bench)));
}

class PatchMaker {
public:
    PatchMaker(const Sources& sources, std::span<const Change> changes)
        : bench_(sources), start_(bench_.state()), changes_(changes), placements_(changes.size()) {}

    // An edit may serve several changes. If one of them is declined later, the others must do without it.
    Patch make() && {
        for (std::size_t index = 0; index < changes_.size(); ++index) {
            if (is_declined(index)) continue;
            const auto before = bench_.state();
            place(index);
            if (!is_declined(index)) continue;
            bench_.go_back_to(before);
            if (!place_among_edits(index)) continue;
            bench_.go_back_to(start_);
            return std::move(*this).make();
        }
        return {{std::from_range, std::views::values(bench_.state().files)}, std::move(placements_)};
    }

private:
    bool is_declined(std::size_t index) const { return !placements_[index].why_not.empty(); }

    Intent intent_of(std::size_t index, const Node& objects) const {
        std::vector<Change> together;
        for (std::size_t other = 0; other < changes_.size(); ++other) {
            if (!is_declined(other)) together.push_back(changes_[other]);
        }
        return intended(bench_.sources(), objects, changes_[index], together);
    }

    /// What a change asks of these objects, which it then alters.
    std::vector<Difference> plan_or_nothing(std::size_t index, Node& objects) const try {
        const auto before = std::exchange(objects, intent_of(index, objects).objects);
        return differences(before, objects);
    } catch (const Declined&) {
        return {};
    } catch (const BadInput&) {
        return {};
    }

    /// The edit by which a change was made, whichever change that was for.
    std::optional<StatedAt> place_among_edits(std::size_t index) const {
        auto objects = start_.objects;
        const auto& placed = bench_.state().placed;
        for (const auto& difference : plan_or_nothing(index, objects)) {
            if (const auto found = placed.find(difference.path); found != placed.end()) return found->second;
        }
        return {};
    }

    void place(std::size_t index) {
        auto& placement = placements_[index] = {};
        std::vector<Difference> wanted;
        try {
            auto [objects, unnamed] = intent_of(index, bench_.state().objects);
            auto allowed = wanted = differences(bench_.state().objects, objects);
            if (!unnamed.empty())
                throw Declined(fmt::format("The setting is shared with {}, which would change too.",
                                           fmt::join(std::views::transform(unnamed, &ObjectRef::name), " and ")));
            for (auto later = index + 1; later < changes_.size(); ++later) {
                if (!is_declined(later)) allowed.append_range(plan_or_nothing(later, objects));
            }
            const bool only_in_scenario = belongs_in_scenario_patches(bench_, wanted);
            for (const auto& difference : wanted) {
                if (holds(difference, bench_.state().objects)) continue;
                bench_.aim_at(difference, allowed);
                place_wanted(bench_, only_in_scenario);
                if (!placement.at) placement.at = bench_.state().placed.at(difference.path);
            }
            if (!placement.at) placement.at = place_among_edits(index);
            if (!placement.at) throw Declined("The manifests say so already.");
            placement.is_in_scenario = placement.at->file == shown_path(bench_.sources().scenario_file);
        } catch (const Declined& declined) {
            placement = {{}, declined.what(), snippet_for(wanted, *bench_.sources().secrets)};
        } catch (const BadInput& error) {
            placement = {{}, fmt::format("The manifests cannot be read: {}.", error.what())};
        }
        placement.why_not = bench_.sources().secrets->blank_out(placement.why_not);
    }

    Workbench bench_;
    Workbench::State start_;
    std::span<const Change> changes_;
    std::vector<Placement> placements_;
};

}  // namespace

Patch make_patch(const Sources& sources, std::span<const Change> changes) {
    return PatchMaker(sources, changes).make();
}

Patch make_patch(const ScenarioRequest& request, const Catalogue& catalogue, std::span<const Change> changes) {
    return make_patch(sources_of(request, catalogue), changes);
}

}  // namespace peakproof::patch
