#include "harness/conductor/live_figures.hpp"

#include <ranges>

#include <fmt/ranges.h>

namespace peakproof {
namespace {

constexpr Duration averaged_over = 2s;

struct PodCounts {
    std::int64_t ready = 0;
    std::int64_t terminating = 0;
};

PodCounts count_pods(const Latest& latest, const std::string& workload) {
    PodCounts counts;
    for (const auto& pod : latest.pods_of(workload)) {
        counts.ready += pod.ready && !pod.terminating ? 1 : 0;
        counts.terminating += pod.terminating ? 1 : 0;
    }
    return counts;
}

double per_second(std::int64_t count) {
    return static_cast<double>(count) / to_seconds(averaged_over);
}

std::string heading(const Scenario& scenario, const Latest& latest, Duration now) {
    const auto elapsed = now - latest.load_began.value_or(now);
    if (latest.phase != Phase::load) return fmt::format("{} {}", name_of(latest.phase), format_moment(elapsed));
    Duration length{};
    bool open_ended = false;
    for (const auto& load : std::views::values(scenario.load)) {
        length = std::max(length, load.plan.fixed_length());
        open_ended = open_ended || load.plan.open_ended();
    }
    return fmt::format(
        "load {}, {}", format_moment(elapsed),
        open_ended ? "until the faults are done" : format_moment(std::max(length - elapsed, Duration())) + " left");
}

}  // namespace

std::vector<std::string> live_lines(const Scenario& scenario, const Latest& latest, Duration now) {
    std::vector<std::string> lines{heading(scenario, latest, now)};
    for (const auto& load : std::views::keys(latest.windows)) {
        if (std::ranges::contains(latest.loads_ended, load, &LoadEnded::load)) continue;
        const auto recent = latest.recent(load, averaged_over);
        const auto failed = recent.failed > 0 ? fmt::format(", {:.0f}/s failed", per_second(recent.failed)) : "";
        lines.push_back(fmt::format("{} {:.0f}/s, p99 {}{}", load, per_second(recent.scheduled),
                                    format_duration(recent.latency.percentile(99)), failed));
    }
    for (const auto& [name, workload] : latest.workloads) {
        const auto pods = count_pods(latest, name);
        if (!latest.autoscalers.contains(name) && pods.ready == workload.desired && pods.terminating == 0) continue;
        lines.push_back(fmt::format("{} {}/{} Ready{}", name, pods.ready, workload.desired,
                                    pods.terminating > 0 ? fmt::format(", {} terminating", pods.terminating) : ""));
    }
    for (const auto& [name, use] : latest.databases)
        lines.push_back(fmt::format("{} {}/{} connections", name, use.connections, use.limit));
    for (const auto& lag : std::views::values(latest.lags))
        lines.push_back(fmt::format("{} lag {}", lag.group, format_count(waiting_messages(lag))));
    return lines;
}

std::string live_metrics(const Latest& latest) {
    std::map<std::string, std::string> families;
    // JSON's escapes include Prometheus' three.
    const auto gauge = [&](const char* name, const char* label, const std::string& of, auto value) {
        families[name] += fmt::format("peakproof_{}{{{}={}}} {}\n", name, label, json::serialize(of), value);
    };
    gauge("phase", "phase", std::string(name_of(latest.phase)), 1);
    for (const auto& load : std::views::keys(latest.windows)) {
        const auto recent = latest.recent(load, averaged_over);
        gauge("scheduled_per_second", "load", load, per_second(recent.scheduled));
        gauge("failed_per_second", "load", load, per_second(recent.failed));
        gauge("latency_p99_seconds", "load", load, to_seconds(recent.latency.percentile(99)));
    }
    for (const auto& [name, workload] : latest.workloads) {
        const auto pods = count_pods(latest, name);
        gauge("desired_pods", "workload", name, workload.desired);
        gauge("ready_pods", "workload", name, pods.ready);
        gauge("terminating_pods", "workload", name, pods.terminating);
    }
    for (const auto& [name, use] : latest.databases) {
        gauge("connections", "database", name, use.connections);
        gauge("connection_limit", "database", name, use.limit);
    }
    for (const auto& [name, lag] : latest.lags) gauge("waiting_messages", "consumer", name, waiting_messages(lag));
    for (const auto& fault : latest.active_faults) gauge("fault_active", "fault", fault, 1);

    std::string text;
    for (const auto& [name, samples] : families) text += fmt::format("# TYPE peakproof_{} gauge\n{}", name, samples);
    return text;
}

}  // namespace peakproof
