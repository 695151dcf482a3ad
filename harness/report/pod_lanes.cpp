#include <fmt/ranges.h>

#include "harness/report/formats.hpp"
#include "support/text.hpp"

namespace peakproof::report {
namespace {

constexpr std::size_t most_lanes = 1000;
constexpr std::size_t most_logs = 20;
constexpr std::size_t most_events = 100;
constexpr std::size_t longest_log = 8000;

// From Ready to the last failure that came before any good answer.
std::optional<Span> failing_when_ready(const Pod& pod) {
    if (!pod.ready) return std::nullopt;
    const Duration served = pod.first_ok().value_or(Duration::max());
    Duration until = *pod.ready;
    for (const auto* record : pod.traffic) {
        if (record->first_failure && *record->first_failure < served)
            until = std::max(until, std::min(*record->last_failure, served));
    }
    return until > *pod.ready + 250ms ? std::optional(Span{*pod.ready, until}) : std::nullopt;
}

std::string life_words(const History& history, const Pod& pod) {
    std::vector<std::string> steps;
    for (const auto& [name, at] : {std::pair("scheduled", pod.scheduled),
                                   {"started", pod.started},
                                   {"Ready", pod.ready},
                                   {"first good answer", pod.first_ok()},
                                   {"terminating", pod.terminating},
                                   {"gone", pod.gone}}) {
        if (at) steps.push_back(fmt::format("{} {}", name, moment(history, *at)));
    }
    if (pod.last->restarts > 0) steps.push_back(counted(pod.last->restarts, "restart"));
    if (!pod.last->trouble.empty()) steps.push_back(pod.last->trouble);
    return fmt::format("{}: {}", pod.name(), fmt::join(steps, ", "));
}

Markup lane(const History& history, const Pod& pod) {
    const Span whole = timeline(history);
    Markup bars;
    const auto bar = [&](const char* kind, std::optional<Duration> from, Duration to) {
        if (from && *from <= to && whole.overlaps({*from, to}))
            bars += Markup::of(R"(<i class="{}" style="{}"></i>)", {kind, position_style({*from, to}, whole)});
    };
    // Each step runs to the pod's end, and the next is drawn over it.
    const Duration end = pod.gone.value_or(whole.to);
    bar("pending", pod.appeared, end);
    bar("scheduled", pod.scheduled, end);
    bar("starting", pod.started, end);
    bar("ready", pod.ready, end);
    // One that never answered well did not recover just because requests stopped.
    if (const auto failing = failing_when_ready(pod)) bar("failing", failing->from, pod.first_ok() ? failing->to : end);
    bar("terminating", pod.terminating, end);
    if (const auto served = pod.first_ok(); served && pod.appeared > whole.from) bar("served", served, *served);
    return Markup::of(R"(<div class="lane{}" title="{}"><span>{}</span><div>{}</div></div>)",
                      {pod.last->restarts > 0 ? " restarted" : "", life_words(history, pod), pod.name(), bars});
}

Markup ruler(Span whole) {
    Duration step = 10s;
    for (const Duration wider : std::initializer_list<Duration>{30s, 1min, 5min, 10min, 30min, 1h, 6h, 24h, 120h}) {
        if (whole.length() / step > 8) step = wider;
    }
    Markup ticks;
    for (Duration at = whole.from; at < whole.to - step / 3; at += step) {
        ticks +=
            Markup::of(R"(<b style="{}">{}</b>)", {position_style({at, at}, whole), format_moment(at - whole.from)});
    }
    return Markup::of(R"(<div class="lane ruler"><span></span><div>{}</div></div>)", {ticks});
}

Markup warnings(const History& history, const std::function<bool(const ClusterEvent&)>& wanted) {
    std::vector<std::string> lines;
    for (const auto& event : history.all<ClusterEvent>() | std::views::reverse) {
        if (lines.size() == most_events || !wanted(event)) continue;
        lines.push_back(fmt::format("{}  {}  {}: {}", moment(history, event.at), event.object, event.reason,
                                    event.message.substr(0, 500)));
    }
    return lines.empty() ? Markup()
                         : Markup::of("<pre>{}</pre>",
                                      {Markup::lines(fmt::to_string(fmt::join(lines | std::views::reverse, "\n")))});
}

}  // namespace

Markup position_style(Span part, Span whole) {
    const auto percent = [&](Duration at) {
        return 100 *
               ratio((std::clamp(at, whole.from, whole.to) - whole.from).count(), whole.length().count()).value_or(0);
    };
    return fmt::format("left:{:.2f}%;width:{:.2f}%", percent(part.from), percent(part.to) - percent(part.from));
}

Markup pod_lanes(const History& history, const Workloads& workloads) {
    const Span whole = timeline(history);
    Markup groups;
    for (const auto& [name, workload] : workloads) {
        std::vector<const Pod*> pods;
        for (const auto& pod : workload.pods) {
            if (pod.gone.value_or(whole.to) > whole.from && pod.appeared < whole.to) pods.push_back(&pod);
        }
        if (pods.empty()) continue;
        auto count = counted(std::ssize(pods), "pod");
        if (const auto room = std::max(most_lanes / workloads.size(), 10UZ); pods.size() > room) {
            std::ranges::stable_partition(pods, [](const Pod* pod) {
                return pod->last->restarts > 0 || !pod->ready || failing_when_ready(*pod);
            });
            pods.resize(room);
            count += fmt::format("; {} shown, those in trouble first", room);
        }
        Markup lanes = ruler(whole);
        for (const auto* pod : pods) lanes += lane(history, *pod);
        const bool eventful = workload.changes(whole).size() > 1 && pods.size() <= 100;
        groups += Markup::of("<details{}><summary>{} <small>{}</small></summary>{}</details>\n",
                             {eventful ? " open" : "", name, count, lanes});
    }
    if (groups.empty()) return {};
    return Markup::of(
        R"(<section id="pods"><h2>Each pod's life</h2><p class="key"><span><i class="pending"></i>waiting</span>
<span><i class="scheduled"></i>scheduled</span> <span><i class="starting"></i>started</span> <span><i class="ready"></i>Ready</span>
<span><i class="failing"></i>Ready, but failing</span> <span><i class="served"></i>first good answer</span>
<span><i class="terminating"></i>terminating</span></p>{}</section>)",
        {groups});
}

Markup crashes(const History& history) {
    std::map<std::string, std::string_view> logs;
    for (const auto& log : history.all<PodLog>()) {
        if (logs.size() < most_logs || logs.contains(log.pod)) logs[log.pod] = log.text;
    }
    Markup all;
    for (const auto& log : logs) {
        const std::string& pod = log.first;
        const std::string_view text = log.second;
        all += Markup::of("<h3>{} crashed</h3><pre>{}</pre>{}",
                          {pod, Markup::lines(trim(text.substr(text.size() - std::min(text.size(), longest_log)))),
                           warnings(history, [&](const ClusterEvent& event) { return event.object == pod; })});
    }
    if (const auto rest = warnings(history, [&](const ClusterEvent& event) { return !logs.contains(event.object); });
        !rest.empty()) {
        all += Markup::of("<details><summary>The cluster's last warnings and scaling decisions</summary>{}</details>",
                          {rest});
    }
    return all;
}

}  // namespace peakproof::report
