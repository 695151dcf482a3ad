#include "harness/report/charts.hpp"

#include <fmt/format.h>

#include "checks/evidence/backlog.hpp"
#include "checks/evidence/load.hpp"
#include "harness/report/host.hpp"

namespace peakproof::report {
namespace {

/// The strictest that any check's exhibit gives.
template <class Shown>
std::optional<double> strictest(const Verdict& verdict, const auto& limit_of) {
    std::optional<Duration> least;
    for (const auto& check : verdict.checks) {
        const auto* shown = std::get_if<Shown>(&check.exhibit);
        if (const auto limit = shown != nullptr ? limit_of(*shown) : std::nullopt)
            least = std::min(least.value_or(*limit), *limit);
    }
    return least.transform(to_seconds);
}

void draw_traffic(ChartSheet& sheet, const Run& run, const Verdict& verdict, const std::string& load, bool http) {
    auto offered = sheet.highest();
    auto completed = sheet.lowest();
    auto failed = sheet.highest();
    auto median = sheet.highest();
    auto p99 = sheet.highest();
    for (const auto& second : load_seconds(run.history, load)) {
        const auto total = merged({&second, 1});
        const Duration at = second.start + 500ms;
        offered.put(at, static_cast<double>(total.scheduled));
        completed.put(at, static_cast<double>(total.completed));
        failed.put(at, static_cast<double>(total.failed));
        if (total.scheduled == 0) continue;
        median.put(at, to_milliseconds(total.latency.percentile(50)));
        p99.put(at, to_milliseconds(total.latency.percentile(99)));
    }
    sheet.add({ChartKey::Kind::rate, load}, fmt::format("{}: {} a second", load, http ? "requests" : "messages"), "",
              {offered.finish("offered", "wanted"), completed.finish(http ? "completed" : "delivered", "main"),
               failed.finish("failed", "bad")});
    if (!http) return;
    json::array latency{median.finish("p50", "second"), p99.finish("p99", "main")};
    const auto limit = [&](const SloResult& shown) { return shown.load == load ? shown.p99 : std::nullopt; };
    sheet.add_limit(latency, "p99 limit", strictest<SloResult>(verdict, limit), 1000);
    sheet.add({ChartKey::Kind::latency, load}, load + ": latency", "ms", std::move(latency));
}

void draw_lag(ChartSheet& sheet, const Run& run, const Verdict& verdict, const std::string& group,
              const std::string& topic) {
    auto age = sheet.highest();
    for (const auto& lag : backlog_of(run.history, group, topic).lags) {
        age.hold(lag.at, lag.known ? std::optional(to_seconds(lag.age)) : std::nullopt);
    }
    json::array series{age.finish("oldest waiting message", "main")};
    const auto limit = [&](const ConsumerLag& shown) {
        return shown.group == group && shown.topic == topic ? shown.limit : std::nullopt;
    };
    sheet.add_limit(series, "limit", strictest<ConsumerLag>(verdict, limit), 1);
    sheet.add(ChartKey::seen_by(SourceId::lag(group, topic)), fmt::format("{}: lag on {}", group, topic), "s",
              std::move(series));
}

void draw_host(ChartSheet& sheet, const History& history) {
    if (!host_load(history).value_or(HostLoad{}).worth_a_warning()) return;
    auto busy = sheet.highest();
    Duration before = sheet.whole.from;
    for (const auto& sample : history.all<HostSample>())
        busy.put_over({std::exchange(before, sample.at), sample.at}, 100 * sample.cpu_busy);
    sheet.add(ChartKey::seen_by(SourceId::host()), "The machine that sent the load: CPU", "%",
              json::array(1, busy.finish("busy", "warning")));
}

}  // namespace

ChartSheet draw_charts(const Run& run, const Verdict& verdict, const Workloads& workloads) {
    ChartSheet sheet(timeline(run.history));
    if (sheet.whole.length() <= 0s) return sheet;
    for (const auto& [name, load] : run.scenario.load) {
        if (load.http) draw_traffic(sheet, run, verdict, name, true);
    }
    draw_workloads(sheet, run.history, workloads);
    draw_servers(sheet, run, workloads);
    for (const auto& [name, load] : run.scenario.load) {
        if (load.kafka) draw_traffic(sheet, run, verdict, name, false);
    }
    for (const auto& [group, topic] : run.scenario.needs.lags) draw_lag(sheet, run, verdict, group, topic);
    draw_host(sheet, run.history);
    return sheet;
}

}  // namespace peakproof::report
