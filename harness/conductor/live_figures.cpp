#include "harness/conductor/live_figures.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "harness/report/wording.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration averaged_over = 2s;
constexpr Duration stale_after = 4s;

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

struct Traffic {
    std::string load;
    double scheduled = 0;  ///< A second.
    double failed = 0;
    std::optional<Duration> p99;
    Duration until{};  ///< The end of the last second that was reported.
};

// Of the loads that are still running. Each agent of a load reports its own end, and they end together.
std::vector<Traffic> traffic_of(const Latest& latest) {
    std::vector<Traffic> all;
    for (const auto& [load, windows] : latest.windows) {
        if (std::ranges::contains(latest.loads_ended, load, &LoadEnded::load)) continue;
        const auto recent = latest.recent(load, averaged_over);
        const Duration until = recent.start + averaged_over;
        const double seconds = to_seconds(std::clamp<Duration>(until - windows.front().start, 1s, averaged_over));
        all.push_back({load, static_cast<double>(recent.scheduled) / seconds,
                       static_cast<double>(recent.failed) / seconds,
                       recent.scheduled > 0 ? std::optional(recent.latency.percentile(99)) : std::nullopt, until});
    }
    return all;
}

// Unset if the age of some waiting message could not be read.
std::optional<Duration> oldest_waiting(const LagSample& sample) {
    Duration oldest{};
    for (const auto& partition : sample.partitions) {
        if (partition.end <= partition.committed.value_or(partition.low)) continue;
        if (!partition.oldest_age) return std::nullopt;
        oldest = std::max(oldest, *partition.oldest_age);
    }
    return oldest;
}

std::string heading(const Scenario& scenario, const Latest& latest, Duration now) {
    auto text = fmt::format("{} {}", name_of(latest.phase), format_moment(now - latest.load_began.value_or(now)));
    if (latest.phase != Phase::load) return text;
    const auto left = time_left(scenario, latest, now);
    return fmt::format("{}, {}", text, left ? format_moment(*left) + " left" : "until the faults are done");
}

std::string traffic_line(const Traffic& traffic, const Latest& latest, Duration now) {
    auto line = fmt::format("{} {:.0f}/s", traffic.load, traffic.scheduled);
    if (traffic.p99) line += ", p99 " + format_duration(*traffic.p99);
    if (traffic.failed > 0) line += fmt::format(", {:.{}f}/s failed", traffic.failed, traffic.failed < 1 ? 1 : 0);
    // A second is reported once its last request is over, so in a stall the newest figures are the healthy ones before
    // it.
    if (now - traffic.until > stale_after)
        line += fmt::format(" (as of {})", format_moment(traffic.until - latest.load_began.value_or(Duration())));
    return line;
}

// Prometheus knows three escapes, and refuses a whole scrape for any other, or for bytes that are not UTF-8.
std::string label_value(const std::string& text) {
    std::vector<std::string> lines;
    for (const auto& line : split(text, '\n')) {
        auto& escaped = lines.emplace_back();
        for (const char letter : printable(line)) {
            if (letter == '\\' || letter == '"') escaped += '\\';
            escaped += letter;
        }
    }
    return fmt::format("\"{}\"", fmt::join(lines, "\\n"));
}

class Gauges {
public:
    void add(const std::string& name, std::string_view help, const std::map<std::string, std::string>& labels,
             auto value) {
        auto& family = families_[name];
        if (family.empty()) family = fmt::format("# HELP peakproof_{0} {1}\n# TYPE peakproof_{0} gauge\n", name, help);
        family += fmt::format("peakproof_{}{} {}\n", name, label_list(labels), value);
    }

    std::string text() const { return fmt::to_string(fmt::join(std::views::values(families_), "")); }

private:
    static std::string label_list(const std::map<std::string, std::string>& labels) {
        std::string list;
        for (const auto& [name, value] : labels)
            list += fmt::format("{}{}={}", list.empty() ? '{' : ',', name, label_value(value));
        return list.empty() ? list : list + '}';
    }

    std::map<std::string, std::string> families_;
};

}  // namespace

std::optional<Duration> time_left(const Scenario& scenario, const Latest& latest, Duration now) {
    if (latest.phase != Phase::load) return std::nullopt;
    Duration length{};
    for (const auto& load : std::views::values(scenario.load)) {
        if (load.plan.open_ended()) return std::nullopt;
        length = std::max(length, load.plan.fixed_length());
    }
    return std::max(latest.load_began.value_or(now) + length - now, Duration());
}

std::vector<std::string> live_lines(const Scenario& scenario, const Latest& latest, Duration now) {
    std::vector<std::string> lines{heading(scenario, latest, now)};
    if (!latest.active_faults.empty()) lines.push_back(fmt::format("fault: {}", fmt::join(latest.active_faults, ", ")));
    for (const auto& traffic : traffic_of(latest)) lines.push_back(traffic_line(traffic, latest, now));
    for (const auto& [name, use] : latest.databases)
        lines.push_back(fmt::format("{} {}/{} connections", name, use.connections, use.limit));
    for (const auto& lag : std::views::values(latest.lags)) {
        const auto age = oldest_waiting(lag);
        lines.push_back(fmt::format("{} lag on {} {}, {}", lag.group, lag.topic,
                                    age ? format_duration(*age) : "unknown",
                                    counted(waiting_messages(lag), "message")));
    }
    // Last, as there may be more of them than a terminal has room for.
    for (const auto& [name, workload] : latest.workloads) {
        const auto pods = count_pods(latest, name);
        if (!latest.autoscalers.contains(name) && pods.ready == workload.desired && pods.terminating == 0) continue;
        lines.push_back(fmt::format("{} {}/{} Ready{}", name, pods.ready, workload.desired,
                                    pods.terminating > 0 ? fmt::format(", {} terminating", pods.terminating) : ""));
    }
    return lines;
}

std::string live_metrics(const Latest& latest, std::optional<Duration> left) {
    Gauges gauges;
    gauges.add("phase", "The phase that the run is in.", {{"phase", std::string(name_of(latest.phase))}}, 1);
    if (left) gauges.add("load_left_seconds", "Time until the load ends.", {}, to_seconds(*left));
    for (const auto& traffic : traffic_of(latest)) {
        const std::map<std::string, std::string> labels{{"load", traffic.load}};
        gauges.add("scheduled_per_second", "Requests or messages that were due.", labels, traffic.scheduled);
        gauges.add("failed_per_second", "Requests or messages that failed.", labels, traffic.failed);
        if (traffic.p99)
            gauges.add("latency_p99_seconds", "Counted from when each was due.", labels, to_seconds(*traffic.p99));
    }
    for (const auto& [name, workload] : latest.workloads) {
        const std::map<std::string, std::string> labels{{"workload", name}};
        const auto pods = count_pods(latest, name);
        gauges.add("desired_pods", "Replicas asked for.", labels, workload.desired);
        gauges.add("ready_pods", "Pods that are Ready and not terminating.", labels, pods.ready);
        gauges.add("terminating_pods", "Pods that are shutting down.", labels, pods.terminating);
    }
    for (const auto& [name, use] : latest.databases) {
        gauges.add("connections", "Client sessions on the server.", {{"database", name}}, use.connections);
        gauges.add("connection_limit", "The lower of the server's and the database's.", {{"database", name}},
                   use.limit);
    }
    for (const auto& lag : std::views::values(latest.lags)) {
        const auto name = lag.group + "/" + lag.topic;
        gauges.add("waiting_messages", "Messages not yet committed.", {{"consumer", name}}, waiting_messages(lag));
        if (const auto age = oldest_waiting(lag))
            gauges.add("lag_seconds", "Age of the oldest waiting message.", {{"consumer", name}}, to_seconds(*age));
    }
    for (const auto& fault : latest.active_faults)
        gauges.add("fault_active", "A fault that is applied and not yet undone.", {{"fault", fault}}, 1);
    return gauges.text();
}

}  // namespace peakproof
