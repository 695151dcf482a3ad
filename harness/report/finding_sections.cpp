#include <cmath>

#include <fmt/format.h>

#include "harness/report/sections.hpp"
#include "harness/report/socket_waits.hpp"
#include "harness/report/wording.hpp"

namespace peakproof::report {
namespace {

using Tone = Row::Tone;

std::string count_or_dash(std::optional<std::int64_t> count) {
    return count ? format_count(*count) : "–";
}

Section changes(const Comparison& comparison) {
    Section section{"Against the baseline", comparison_words(comparison), {"What changed", "Baseline", "This run"}};
    for (const auto* list : {&comparison.results, &comparison.settings}) {
        for (const auto& change : *list) {
            const auto tone = change.direction == Change::Direction::worse    ? Tone::bad
                              : change.direction == Change::Direction::better ? Tone::good
                                                                              : Tone::plain;
            section.rows.push_back({{change.what, change.before, change.after}, tone});
        }
    }
    return section;
}

Section scale_up(const History& history, const CheckResult& check, const ScaleUp& steps, const Verdict& verdict) {
    Section section{"Where scale-up time went: " + steps.workload, "", {"Step", "At", "Took"}};
    Duration previous = steps.load_rose;
    const auto step = [&](const std::string& what, std::optional<Duration> at) {
        if (!at)
            return section.rows.push_back(
                {{what, "never", "–"}, check.status == Status::fail ? Tone::bad : Tone::plain});
        const Span took{std::min(previous, *at), *at};
        section.rows.push_back(
            {{what, moment(history, *at), took.length() < 100ms ? "–" : format_duration(took.length())},
             Tone::plain,
             took});
        previous = std::max(previous, *at);
    };
    step("Load rose", steps.load_rose);
    step("The autoscaler's metric showed it", steps.metric_showed);
    step("The autoscaler first added pods", steps.decided);
    step(fmt::format("It had asked for {} pods", format_count(steps.pods)), steps.asked);
    step(fmt::format("{} pods were Ready", format_count(steps.pods)), steps.ready);
    for (const auto& other : verdict.checks) {
        const auto* lag = std::get_if<ConsumerLag>(&other.exhibit);
        if (lag == nullptr) continue;
        const auto drained = lag->worked_off;
        const auto backlog = "The backlog on " + lag->topic;
        if (drained > previous) {
            step(backlog + " had drained", drained);
        } else if (drained) {
            section.rows.push_back({{backlog + " had already drained", moment(history, *drained), "–"}});
        }
    }
    return section;
}

Row budget_row(const std::string& name, const ConnectionBudget::Client* client, const PredictedBudget* predicted) {
    PredictedBudget::Workload expected;
    if (predicted != nullptr) {
        const auto found = std::ranges::find(predicted->workloads, name, &PredictedBudget::Workload::name);
        if (found != predicted->workloads.end()) expected = *found;
    }
    const auto product = [](std::optional<std::int64_t> pods, std::optional<std::int64_t> pool) {
        if (pods && !pool) return fmt::format("{} × unknown", *pods);
        return pods ? fmt::format("{} × {} = {}", *pods, *pool, format_count(*pods * *pool)) : "–";
    };
    return {{name, product(expected.peak_pods, expected.pool), product(expected.surge_pods, expected.pool),
             product(expected.terminating_pods, expected.pool),
             client != nullptr ? product(client->pods, client->pool) : "–",
             client != nullptr ? format_count(client->peak) : "none seen"}};
}

Section budget(const History& history, const CheckResult& check, const ConnectionBudget& measured) {
    const auto& database = measured.database;
    const auto& predictions = history.all<PredictedBudget>();
    const auto found = std::ranges::find(predictions, database, &PredictedBudget::database);
    const PredictedBudget* predicted = found != predictions.end() ? &*found : nullptr;
    Section section{"Connection budget: " + database,
                    "Pods × connections a pod. A deploy adds surge pods, and old pods keep their connections while "
                    "they terminate. Predictions come from the manifests.",
                    {"Client", "Predicted at the peak", "Predicted with surge", "Predicted with terminating pods",
                     "Measured: pods that ran", "Measured: most held"}};
    // Whatever a total includes has a row.
    auto untraced = measured.wanted;
    for (const auto& client : measured.clients) {
        section.rows.push_back(budget_row(client.name, &client, predicted));
        untraced -= client.pods.value_or(0) * client.pool.value_or(0);
    }
    const auto expected = predicted != nullptr ? *predicted : PredictedBudget{};
    for (const auto& client : expected.workloads) {
        if (!std::ranges::contains(measured.clients, client.name, &ConnectionBudget::Client::name))
            section.rows.push_back(budget_row(client.name, nullptr, predicted));
    }
    if (untraced > 0) section.rows.push_back({{"Traced to no workload", "–", "–", "–", format_count(untraced), "–"}});
    const auto usable = count_or_dash(expected.usable);
    section.rows.push_back(
        {{"All at once", count_or_dash(expected.peak), count_or_dash(expected.surge),
          count_or_dash(expected.terminating), count_or_dash(measured.wanted), count_or_dash(measured.peak)},
         check.status == Status::fail ? Tone::bad : Tone::plain});
    section.rows.push_back({{"Usable", usable, usable, usable, count_or_dash(measured.usable_when_wanted),
                             count_or_dash(measured.usable)}});
    if (predicted != nullptr) return section;
    section.note = "Pods × connections a pod, as measured. The manifests gave no prediction.";
    section.head.erase(section.head.begin() + 1, section.head.begin() + 4);
    for (auto& row : section.rows) row.cells.erase(row.cells.begin() + 1, row.cells.begin() + 4);
    return section;
}

Section calls_section(const History& history) {
    constexpr std::size_t most_rows = 20;
    Section section{"Who calls whom",
                    "From looks at the sockets of pods that were not leaving, added up over each workload. A call "
                    "waits until it is answered, so a consumer that polls for work waits too.",
                    {"Caller", "Calls", "Most connections", "Calls waiting: mean", "Calls waiting: most"}};
    std::multimap<double, Row, std::greater<>> by_waiting;
    for (const auto& [caller, waits] : socket_waits(history, workloads_of(history))) {
        for (const auto& [callee, calls] : waits.calls) {
            const double mean = waits.mean(calls.waiting);
            by_waiting.emplace(
                mean, Row{{caller, callee, format_count(SocketWaits::most(calls.open)), fmt::format("{:.1f}", mean),
                           format_count(SocketWaits::most(calls.waiting))}});
        }
    }
    section.rows.append_range(by_waiting | std::views::values | std::views::take(most_rows));
    if (by_waiting.size() > most_rows)
        section.note += fmt::format(" These are the {} of {} that waited most.", most_rows, by_waiting.size());
    return section;
}

Section cost_section(const Cost& cost) {
    Section section{.title = "What it cost", .head = {"Workload", "Pod-seconds", "Busy", "Idle"}};
    const auto whole = [](std::optional<double> seconds) {
        return seconds ? format_count(std::llround(*seconds)) : "unknown";
    };
    for (const auto& each : cost.workloads) {
        section.rows.push_back({{each.workload, whole(each.pod_seconds), whole(each.busy),
                                 whole(each.busy.transform([&](double busy) { return each.pod_seconds - busy; }))}});
    }
    section.note = "Busy is the time that the autoscaler's metrics called for.";
    for (const auto& load : cost.load)
        section.note += fmt::format(" Of {}, {} were rejected or failed, and {} took over a second.", load.load,
                                    format_count(load.rejected), format_count(load.delayed));
    return section;
}

}  // namespace

std::vector<Section> finding_sections(const Run& run, const Verdict& verdict, const Cost& cost,
                                      const Comparison* baseline) {
    std::vector<Section> sections;
    if (baseline != nullptr) sections.push_back(changes(*baseline));
    for (const auto& check : verdict.checks) {
        if (const auto* steps = std::get_if<ScaleUp>(&check.exhibit))
            sections.push_back(scale_up(run.history, check, *steps, verdict));
        if (const auto* measured = std::get_if<ConnectionBudget>(&check.exhibit))
            sections.push_back(budget(run.history, check, *measured));
    }
    if (auto calls = calls_section(run.history); !calls.rows.empty()) sections.push_back(std::move(calls));
    if (!cost.workloads.empty()) sections.push_back(cost_section(cost));
    return sections;
}

}  // namespace peakproof::report
