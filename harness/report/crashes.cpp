#include <fmt/ranges.h>

#include "harness/report/formats.hpp"
#include "support/text.hpp"

namespace peakproof::report {
namespace {

constexpr std::size_t most_logs = 20;
constexpr std::size_t most_events = 100;
constexpr std::size_t longest_log = 8000;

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
