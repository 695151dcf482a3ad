#include <ranges>

#include "checks/evidence/containers.hpp"
#include "harness/report/charts.hpp"
#include "harness/report/socket_waits.hpp"

namespace peakproof::report {
namespace {

/// Fewer requests than this inside a workload at once are no queue, and the chart would be of chance alone.
constexpr std::int64_t fewest_waiting = 5;

/// Without a limit to read it against, less CPU than this is not worth a chart.
constexpr double least_millicores = 100;

using Lives = std::vector<const ContainerLife*>;

void draw_pods(ChartSheet& sheet, const Workload& workload) {
    const auto changes = workload.changes(sheet.whole);
    const auto readiness_changed = [&](const auto* one, const auto* next) {
        return one->ready != next->ready && sheet.whole.contains(next->at);
    };
    if (changes.size() == 1 && workload.autoscaler.empty() &&
        std::ranges::adjacent_find(workload.states, readiness_changed) == workload.states.end())
        return;
    auto desired = sheet.highest();
    auto running = sheet.highest();
    auto ready = sheet.lowest();
    auto terminating = sheet.highest();
    for (const auto* state : workload.states) {
        desired.hold(state->at, state->desired);
        ready.hold(state->at, state->ready);
    }
    for (const Duration at : changes) {
        const auto census = workload.census(at);
        running.hold(at, census.total());
        terminating.hold(at, census.terminating);
    }
    sheet.add({ChartKey::Kind::pods, workload.name}, workload.name + ": pods", "",
              {desired.finish("desired", "wanted"), running.finish("running", "second"), ready.finish("Ready", "main"),
               terminating.finish("terminating", "warning")});
}

void draw_waits(ChartSheet& sheet, const std::string& workload, const SocketWaits& waits) {
    if (std::max(SocketWaits::most(waits.unread), SocketWaits::most(waits.in_hand)) < fewest_waiting) return;
    const auto line_of = [&](const SocketWaits::Counts& counts) {
        auto line = sheet.highest();
        for (const auto second : std::views::keys(waits.in_hand))
            line.put(sheet.whole.from + second * 1s,
                     counts.contains(second) ? static_cast<double>(counts.at(second)) : 0);
        return line;
    };
    json::array series{line_of(waits.unread).finish("not yet read", "bad"),
                       line_of(waits.in_hand).finish("in hand", "main")};
    auto callees = std::views::keys(waits.calls) | std::ranges::to<std::vector>();
    const auto waited = [&](const std::string& callee) { return waits.mean(waits.calls.at(callee).waiting); };
    std::ranges::stable_sort(callees, std::greater(), waited);
    constexpr std::array roles{"warning", "second"};
    for (const auto& [callee, role] : std::views::zip(callees, roles)) {
        if (waited(callee) > 0)
            series.push_back(line_of(waits.calls.at(callee).waiting).finish("waiting for " + callee, role));
    }
    sheet.add({ChartKey::Kind::waits, workload}, workload + ": where requests waited", "", std::move(series));
}

/// The highest of any pod. Each reading stands for the time since the one before.
ChartLine worst_of(const ChartSheet& sheet, const Lives& lives, const auto& figure) {
    auto line = sheet.highest();
    for (const auto* life : lives) {
        for (const auto& [at, used] : life->readings) {
            if (used->over > 0s) line.put_over({at - used->over, at}, figure(*used));
        }
    }
    return line;
}

void draw_cpu(ChartSheet& sheet, const std::string& name, const Lives& lives) {
    const ChartKey key{ChartKey::Kind::cpu, lives.back()->start->workload};
    const auto millicores = [](const auto& used) { return 1000 * to_seconds(used.cpu) / to_seconds(used.over); };
    const auto was_busy = [&](const ContainerLife* life) {
        return std::ranges::any_of(life->readings, [&](const auto& reading) {
            return sheet.whole.contains(reading.at) && reading.used->over > 0s &&
                   millicores(*reading.used) >= least_millicores;
        });
    };
    if (!lives.back()->start->cpu_limit && std::ranges::none_of(lives, was_busy)) return;
    json::array series(1, worst_of(sheet, lives, millicores).finish("busiest pod", "main"));
    sheet.add_limit(series, "limit", lives.back()->start->cpu_limit, 1000);
    sheet.add(key, name + ": CPU, in millicores", "", std::move(series));
    const auto throttled = [](const auto& used) {
        return std::min(100.0, 10.0 * static_cast<double>(used.throttled.value_or(0)) / to_seconds(used.over));
    };
    const auto was_throttled = [&](const ContainerLife* life) {
        return std::ranges::any_of(life->readings, [&](const auto& reading) {
            return reading.used->throttled > 0 && sheet.whole.contains(reading.at);
        });
    };
    if (std::ranges::any_of(lives, was_throttled))
        sheet.add(key, name + ": periods throttled", "%",
                  json::array(1, worst_of(sheet, lives, throttled).finish("worst pod", "warning")));
}

void draw_memory(ChartSheet& sheet, const std::string& name, const Lives& lives) {
    const auto held = [](const auto& used) { return static_cast<double>(used.working_set) * in_mebibytes; };
    json::array series(1, worst_of(sheet, lives, held).finish("fullest pod", "main"));
    sheet.add_limit(series, "limit", static_cast<double>(*lives.back()->start->memory_limit), in_mebibytes);
    sheet.add({ChartKey::Kind::memory, lives.back()->start->workload}, name + ": memory", "MiB", std::move(series));
}

}  // namespace

void draw_workloads(ChartSheet& sheet, const History& history, const Workloads& workloads) {
    const auto waits = socket_waits(history, workloads);
    const auto lives = containers_of(history, workloads);
    std::map<std::string, std::map<std::string, Lives>> containers;
    for (const auto& life : lives) {
        if (!life.readings.empty() && life.readings.back().at > sheet.whole.from)
            containers[life.start->workload.empty() ? life.start->pod : life.start->workload][life.start->name]
                .push_back(&life);
    }
    for (const auto& [name, workload] : workloads) {
        draw_pods(sheet, workload);
        if (waits.contains(name)) draw_waits(sheet, name, waits.at(name));
        for (const auto& same : std::views::values(containers[name])) {
            const auto& container = *same.back()->start;
            draw_cpu(sheet, container_in_words(container, lives), same);
            if (container.memory_limit) draw_memory(sheet, container_in_words(container, lives), same);
        }
    }
}

}  // namespace peakproof::report
