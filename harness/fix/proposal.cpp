#include "harness/fix/proposal.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/audit/audit.hpp"
#include "harness/fix/problems.hpp"
#include "harness/fix/remedies.hpp"
#include "harness/patch/audit_changes.hpp"

namespace peakproof::fixing {
namespace {

using Choices = std::vector<Chosen>;

auto steps_of(const Choices& chosen) {
    return chosen | std::views::transform([](const Chosen& each) -> const auto& { return each.option.steps; }) |
           std::views::join;
}

patch::Patch patch_of(const Choices& chosen, Preview& preview) {
    return preview.patch(steps_of(chosen) | std::views::transform(&Step::change) | std::ranges::to<std::vector>());
}

/// A step takes the place of an earlier one on the same setting, and keeps the value that the user's files have.
Choices with(Choices chosen, Chosen next) {
    for (auto& earlier : chosen) {
        for (auto& step : next.option.steps) {
            const auto same = std::ranges::find(earlier.option.steps, step.subject, &Step::subject);
            if (same == earlier.option.steps.end()) continue;
            step.from = same->from;
            earlier.option.steps.erase(same);
            // The reader never saw the rerun, so is told what the first run found.
            if (earlier.option.steps.empty()) std::tie(next.cause, next.found) = std::tie(earlier.cause, earlier.found);
        }
    }
    std::erase_if(chosen, [](const Chosen& each) { return each.option.steps.empty(); });
    chosen.push_back(std::move(next));
    return chosen;
}

bool touches(const Option& option, const Choices& chosen, bool to_the_same) {
    return std::ranges::any_of(option.steps, [&](const Step& step) {
        return std::ranges::any_of(steps_of(chosen), [&](const Step& other) {
            return other.subject == step.subject && (!to_the_same || other.to == step.to);
        });
    });
}

bool is_about_pools(const Option& option) {
    return std::ranges::any_of(option.steps, [](const Step& step) {
        const auto* value = std::get_if<patch::NewValue>(&step.change);
        return value != nullptr && (value->setting == Setting::pool_size || value->setting == Setting::pool_overflow);
    });
}

std::string option_in_words(const Option& option) {
    return fmt::to_string(fmt::join(option.steps | std::views::transform(&Step::words), ", and "));
}

/// Picks an option for each of one run's problems.
class Chooser {
public:
    Chooser(Situation& situation, Preview& preview, const Choices& before)
        : situation_(situation), preview_(preview), before_(before) {}

    /// Unset if it was taken, or if another problem's option covers it.
    std::optional<Declined> take(const Problem& problem) {
        Declined declined{problem.cause, problem.found, problem.advice};
        const auto so_far = all();
        for (std::size_t index = 0; index < problem.options.size(); ++index) {
            const auto& option = problem.options[index];
            if (touches(option, picked_, false)) return std::nullopt;
            if (option.enlarged || touches(option, before_, true)) continue;
            const auto refusal = refusal_of(with(so_far, chosen_for(problem, index)), option);
            if (!refusal) {
                picks_.push_back({&problem, index});
                picked_.push_back(chosen_for(problem, index));
                return std::nullopt;
            }
            if (index > 0) continue;
            declined.advice = fmt::format("By hand, {}. {}", option_in_words(option), refusal->why_not);
            declined.snippet = refusal->snippet;
        }
        return declined;
    }

    /// Moves to a later option where a forecast finds that the first would fail, and that the later one would not.
    void heed_forecast() {
        const auto has_later = [](const Pick& pick) { return pick.index + 1 < pick.problem->options.size(); };
        if (std::ranges::none_of(picks_, has_later) || !preview_.likely_fails(patch_of(all(), preview_))) return;
        for (auto&& [pick, chosen] : std::views::zip(picks_, picked_)) {
            const auto first = chosen;
            for (auto index = pick.index + 1; index < pick.problem->options.size(); ++index) {
                chosen = chosen_for(*pick.problem, index);
                if (refusal_of(all(), chosen.option) || preview_.likely_fails(patch_of(all(), preview_))) continue;
                chosen.option.why +=
                    fmt::format(" A forecast found that it is not enough to {}.", option_in_words(first.option));
                return;
            }
            chosen = first;
        }
    }

    /// More pods or threads take more connections, which the audit can tell before a rerun does.
    void keep_within_budget() {
        // A pool that is put back as production has it adds no connection, and a cut would differ from production
        // again.
        const auto restores = [](const Step& step) { return std::holds_alternative<patch::NewVariable>(step.change); };
        if (over_budget_ || std::ranges::all_of(steps_of(picked_), restores)) return;
        Chosen cuts{"over_budget",
                    "with that change, full pools would no longer fit the database.",
                    {.why = "The audit worked that out, for maximum replicas in a rollout.",
                     .other_way = "raise the database's limit, or put a pooler in front"}};
        for (const auto& cut : cuts_needed(preview_.objects(patch_of(all(), preview_))))
            cuts.option.steps.push_back(
                situation_.step(name_in_run(situation_.run.scenario, cut.object.name_space, cut.object.name),
                                cut.setting, manifest::whole_number(cut.to).value(), cut.container));
        if (!cuts.option.steps.empty() && !unplaced(with(all(), cuts))) picked_.push_back(std::move(cuts));
    }

    bool took_any() const { return !picked_.empty(); }
    Choices all() const { return std::ranges::fold_left(picked_, before_, with); }

private:
    struct Pick {
        const Problem* problem;
        std::size_t index;
    };

    static Chosen chosen_for(const Problem& problem, std::size_t index) {
        Chosen chosen{problem.cause, problem.found, problem.options[index]};
        const auto is_a_choice = [](const Option& option) { return !option.enlarged; };
        const auto later = problem.options | std::views::drop(index + 1);
        if (const auto other = std::ranges::find_if(later, is_a_choice); other != later.end())
            chosen.option.other_way = option_in_words(*other);
        return chosen;
    }

    std::vector<patch::NewValue> cuts_needed(const std::vector<yaml::Node>& objects) const {
        return patch::pool_cuts(audit::audit_objects(objects, situation_.options));
    }

    std::optional<patch::Placement> unplaced(const Choices& chosen) const {
        const auto placements = patch_of(chosen, preview_).placements;
        const auto found = std::ranges::find_if(placements, [](const patch::Placement& each) { return !each.at; });
        return found != placements.end() ? std::optional(*found) : std::nullopt;
    }

    std::optional<patch::Placement> refusal_of(const Choices& chosen, const Option& option) const {
        if (auto placement = unplaced(chosen)) return placement;
        if (is_about_pools(option) && !over_budget_ &&
            !cuts_needed(preview_.objects(patch_of(chosen, preview_))).empty())
            return patch::Placement{
                .why_not = "The database has no room for that, so first raise its limit or put a pooler in front."};
        return std::nullopt;
    }

    Situation& situation_;
    Preview& preview_;
    const Choices& before_;
    bool over_budget_ = !cuts_needed(situation_.objects).empty();
    std::vector<Pick> picks_;
    Choices picked_;
};

}  // namespace

bool Proposal::withdraw_leaks(Situation& situation, Preview& preview) {
    declined_.clear();
    const auto hides_a_leak = [&](const Chosen& chosen) {
        for (const auto& step : chosen.option.steps) {
            const auto advice = hidden_leak(situation, step);
            if (advice.empty()) continue;
            declined_.push_back(
                {chosen.cause, chosen.found,
                 fmt::format("A rerun tried to {}, which was taken out again. {}", step.words(), advice)});
            return true;
        }
        return false;
    };
    if (std::erase_if(chosen_, hides_a_leak) == 0) return false;
    patch_ = patch_of(chosen_, preview);
    return withdrew_ = true;
}

bool Proposal::take_up(Situation& situation, Preview& preview) {
    if (withdraw_leaks(situation, preview)) return false;
    const auto problems = problems_of(situation);
    Chooser chooser(situation, preview, chosen_);
    for (const auto& problem : problems) {
        if (auto declined = chooser.take(problem)) declined_.push_back(std::move(*declined));
    }
    if (!chooser.took_any()) return false;
    chooser.heed_forecast();
    chooser.keep_within_budget();
    chosen_ = chooser.all();
    patch_ = patch_of(chosen_, preview);
    return true;
}

void Proposal::close(Situation& situation, Preview& preview) {
    if (withdraw_leaks(situation, preview)) return;
    for (const auto& problem : problems_of(situation))
        declined_.push_back({problem.cause, problem.found, problem.advice});
}

}  // namespace peakproof::fixing
