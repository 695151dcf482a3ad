#include "checks/evidence/containers.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

#include <fmt/format.h>

#include "checks/evidence/timeline.hpp"

namespace peakproof::inline facts {

std::vector<ContainerLife> containers_of(const History& history, const Workloads& workloads) {
    const PodsByName pods(workloads);
    std::vector<ContainerLife> lives;
    std::map<std::string_view, std::size_t> places;
    for (const auto& start : history.all<ContainerStarted>()) {
        const auto* owner = pods.find(start.pod, start.at);
        if (owner != nullptr && places.try_emplace(start.id, lives.size()).second) lives.push_back({&start, owner});
    }
    for (const auto& end : history.all<ContainerEnded>()) {
        if (places.contains(end.id)) lives[places.at(end.id)].end = &end;
    }
    for (const auto& usage : history.all<ContainerUsage>()) {
        for (const auto& reading : usage.readings) {
            if (const auto place = places.find(reading.id); place != places.end())
                lives[place->second].readings.push_back({usage.at, &reading});
        }
    }
    return lives;
}

MemoryTrends memory_trends(const History& history, Duration at_least) {
    MemoryTrends trends(at_least);
    const Span loaded{timeline(history).from, history.began(Phase::drain).value_or(timeline(history).to)};
    auto starts = std::span(history.all<ContainerStarted>());
    auto ends = std::span(history.all<ContainerEnded>());
    auto windows = std::span(history.all<LoadWindow>());
    auto outages = std::span(history.all<PlannedOutage>());
    const auto catch_up = [&](auto& events, Duration to) {
        for (; !events.empty() && events.front().at <= to; events = events.subspan(1)) trends.add(events.front());
    };
    for (const auto& usage : history.all<ContainerUsage>()) {
        catch_up(starts, usage.at);
        catch_up(ends, usage.at);
        catch_up(windows, usage.at);
        catch_up(outages, usage.at);
        if (loaded.contains(usage.at)) trends.add(usage, usage.at);
    }
    return trends;
}

bool under_memory_pressure(const History& history, const std::string& pod, Duration at) {
    bool pressed = false;
    for (const auto& outage : history.all<PlannedOutage>()) {
        if (outage.at <= at && outage.server == ObjectRef{"Pod", "", pod}) pressed = !outage.over;
    }
    return pressed;
}

std::set<std::string> rehearsed_workloads(const Run& run, const Workloads& workloads) {
    if (on_lab(run.history)) return std::views::keys(workloads) | std::ranges::to<std::set>();
    std::set<std::string> names;
    for (const auto& rehearsed : run.history.all<Rehearsed>()) names.insert_range(rehearsed.workloads);
    for (const auto& load : std::views::values(run.scenario.load)) {
        if (!load.http) continue;
        for (const auto* pod : pods_behind(run.history, workloads, target_service(run.scenario, *load.http)))
            names.insert(pod->last->workload);
    }
    std::erase_if(names, [&](const std::string& name) { return !workloads.contains(name); });
    return names;
}

std::string container_in_words(const ContainerStarted& container, const std::vector<ContainerLife>& all) {
    const auto is_beside_it = [&](const ContainerLife& other) {
        return other.start->workload == container.workload && other.start->name != container.name &&
               !other.readings.empty();
    };
    return std::ranges::any_of(all, is_beside_it) ? fmt::format("{}'s container {}", container.workload, container.name)
                                                  : container.workload;
}

}  // namespace peakproof::inline facts
