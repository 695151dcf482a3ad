#include "harness/report/comparison.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "harness/report/wording.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using Direction = Change::Direction;
using Settings = std::map<std::string, std::string>;

const std::string absent = "none";

void flatten(const json::value& value, const std::string& path, Settings& settings) {
    if (const auto* members = value.if_object(); members != nullptr && !members->empty()) {
        for (const auto& member : *members) {
            flatten(member.value(),
                    fmt::format("{}{}{}", path, path.empty() ? "" : ".", std::string_view(member.key())), settings);
        }
    } else if (const auto* items = value.if_array()) {
        for (std::size_t index = 0; index < items->size(); ++index)
            flatten((*items)[index], fmt::format("{}[{}]", path, index), settings);
    } else {
        settings[path] = value.is_string() ? std::string(value.get_string()) : std::string(trim(pretty(value)));
    }
}

// By name, as --set has them: by position, adding one would change all that follow it.
template <class Entries>
void flatten_named(const json::value& resolved, const std::string& list, const Entries& entries, Settings& settings) {
    std::erase_if(settings, [&](const auto& setting) { return setting.first.starts_with(list + '['); });
    for (const auto& [stored, entry] : std::views::zip(array_at(resolved, '/' + list), entries)) {
        const auto path = fmt::format("{}.{}", list, entry.name);
        auto members = stored.as_object();
        flatten(members[entry.type], path, settings);
        members.erase(entry.type);
        if (!members.empty()) flatten(members, path, settings);
    }
}

Settings settings_of(const Run& run) {
    const auto& history = run.history;
    const auto& resolved = history.header.scenario.resolved;
    Settings settings;
    flatten(resolved, "", settings);
    std::erase_if(settings, [](const auto& entry) { return entry.first.starts_with("variants."); });
    flatten_named(resolved, "checks", run.scenario.checks, settings);
    flatten_named(resolved, "faults", run.scenario.faults, settings);
    for (const auto& [name, value] : history.header.scenario.params) settings["params." + name] = value;
    settings["peakproof"] = history.header.version;
    settings["cluster"] = report::place(history);
    for (const auto& facts : history.all<ClusterFacts>()) settings["Kubernetes"] = facts.version;
    for (const auto& [workload, digests] : report::images(history))
        settings[workload + " image"] =
            fmt::to_string(fmt::join(digests | std::views::transform(report::short_digest), ", "));
    for (const auto& [name, state] : states_at<AutoscalerState>(history, timeline(history).from)) {
        settings[state->workload + " replicas"] = fmt::format("{} to {}", state->min, state->max);
    }
    for (const auto& [name, state] : states_at<WorkloadState>(history, timeline(history).from)) {
        if (!state->readiness_probe.empty()) settings[name + " readiness probe"] = state->readiness_probe;
    }
    return settings;
}

std::vector<Change> changed_settings(const Settings& before, Settings after) {
    for (const auto& [name, value] : before) after.try_emplace(name, absent);
    std::vector<Change> changes;
    for (const auto& [name, value] : after) {
        const auto& earlier = before.contains(name) ? before.at(name) : absent;
        if (earlier != value) changes.push_back({name, earlier, value});
    }
    return changes;
}

std::map<std::string, Measure> measures_of(const Verdict& verdict) {
    using Unit = Measure::Unit;
    std::map<std::string, Measure> measures;
    const auto add = [&](const std::string& owner, const Measure& measure) {
        measures[owner + ": " + measure.name] = measure;
    };
    for (const auto& check : verdict.checks) {
        for (const auto& measure : check.measures) add(check.name, measure);
    }
    for (const auto& [name, total] : verdict.load) {
        if (total.scheduled == 0) continue;
        add(name, {"failed", ratio(total.failed, total.scheduled).value_or(0), Unit::share, 0.001});
        add(name, {"p50", to_seconds(total.latency.percentile(50)), Unit::seconds, 0.01});
        add(name, {"p99", to_seconds(total.latency.percentile(99)), Unit::seconds, 0.1});
    }
    return measures;
}

std::string words_for(const Measure& measure) {
    return measure.unit == Measure::Unit::share ? format_share(measure.value)
                                                : format_duration(from_seconds(measure.value));
}

void compare_checks(const Verdict& before, const Verdict& after, std::vector<Change>& changes) {
    const auto standing = [](const CheckResult& check) {
        return check.cause.empty() ? std::string(name_of(check.status))
                                   : fmt::format("{} ({})", name_of(check.status), check.cause);
    };
    for (const auto& check : after.checks) {
        if (check.type == evidence_type) continue;
        const auto earlier = std::ranges::find(before.checks, check.name, &CheckResult::name);
        const bool known = earlier != before.checks.end();
        if (known && standing(*earlier) == standing(check)) continue;
        const bool failed_before = known && earlier->status == Status::fail;
        auto direction = Direction::neither;
        if (check.status == Status::fail && !failed_before) direction = Direction::worse;
        // A run that was cut short may never have met what failed.
        if (check.status == Status::pass && failed_before && after.decision != Decision::inconclusive)
            direction = Direction::better;
        changes.push_back({check.name, known ? standing(*earlier) : absent, standing(check), direction});
    }
    for (const auto& check : before.checks) {
        if (check.type == evidence_type || std::ranges::contains(after.checks, check.name, &CheckResult::name))
            continue;
        changes.push_back({check.name, standing(check), absent});
    }
}

}  // namespace

bool Comparison::regressed() const {
    return std::ranges::contains(results, Direction::worse, &Change::direction);
}

Comparison compare(const Run& before, const Verdict& before_verdict, const Run& after, const Verdict& after_verdict,
                   Share tolerance) {
    const auto was = before_verdict.decision;
    const auto is = after_verdict.decision;
    Comparison comparison{
        .baseline = fmt::format("{} of {}", report::subject(before), report::date_of(before.history.header)),
        .settings = changed_settings(settings_of(before), settings_of(after)),
        .conclusive = was != Decision::inconclusive && is != Decision::inconclusive};
    auto& results = comparison.results;
    if (was != is) {
        const auto direction = is == Decision::no_go ? Direction::worse
                               : is == Decision::go  ? Direction::better
                                                     : Direction::neither;
        results.push_back({"verdict", std::string(decision_word(was)), std::string(decision_word(is)), direction});
    }
    compare_checks(before_verdict, after_verdict, results);
    const auto earlier = measures_of(before_verdict);
    for (const auto& [name, measure] : measures_of(after_verdict)) {
        if (!earlier.contains(name)) continue;
        const auto& old = earlier.at(name);
        const double moved = measure.value - old.value;
        if (std::abs(moved) <= std::max(measure.noise, tolerance.fraction * std::min(old.value, measure.value)))
            continue;
        // A figure from a run that lacks evidence may be the rehearsal's own doing.
        const auto direction = !comparison.conclusive ? Direction::neither
                               : moved > 0            ? Direction::worse
                                                      : Direction::better;
        results.push_back({name, words_for(old), words_for(measure), direction});
    }
    return comparison;
}

ExitCode exit_code(const Comparison& comparison) {
    if (comparison.regressed()) return ExitCode::no_go;
    return comparison.conclusive ? ExitCode::go : ExitCode::inconclusive;
}

std::string terminal_summary(const Comparison& comparison) {
    auto out = printable(report::comparison_words(comparison)) + '\n';
    const auto list = [&](std::string_view title, const std::vector<Change>& changes, std::string_view otherwise) {
        out += fmt::format("\n{}\n", title);
        if (changes.empty()) out += fmt::format("  {}\n", otherwise);
        for (const auto& change : changes) {
            const std::string_view mark = change.direction == Direction::worse    ? "✗"
                                          : change.direction == Direction::better ? "✓"
                                                                                  : " ";
            out += printable(fmt::format("{} {}  {} → {}", mark, change.what, change.before, change.after)) + '\n';
        }
    };
    list("Settings", comparison.settings, "the same");
    list("Results", comparison.results, "the same, within noise");
    return out;
}

}  // namespace peakproof
