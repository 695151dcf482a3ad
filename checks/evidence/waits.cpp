#include "checks/evidence/waits.hpp"

#include <algorithm>
#include <ranges>

namespace peakproof::inline facts {

double Inside::waiting() const {
    return std::ranges::fold_left(callees | std::views::transform(&Callee::waiting), 0.0, std::plus());
}

Waits::Waits(const History& history, const Workloads& workloads) : load_began_(timeline(history).from) {
    const PodsByName pods(workloads);
    const auto place_of = [&](const ObjectRef& to, Duration at) {
        if (to == ObjectRef::service(to.name)) {
            const auto behind = pods_behind(history, workloads, to.name);
            return Callee{to.name, to.name, behind.empty() ? "" : workload_of(*behind.front())};
        }
        const auto* pod = pods.find(to.name, at);
        return pod != nullptr ? Callee{workload_of(*pod), "", workload_of(*pod)} : Callee{to.name};
    };
    for (const auto& sockets : history.all<PodSockets>()) {
        for (const auto& reading : sockets.readings) {
            const auto* pod = pods.find(reading.pod, sockets.at);
            if (pod == nullptr || !pod->serving().contains(sockets.at)) continue;
            looks_[workload_of(*pod)].push_back({sockets.at, pod, &reading});
            for (const auto& calls : reading.calls) {
                if (!places_.contains(calls.to)) places_[calls.to] = place_of(calls.to, sockets.at);
            }
        }
    }
}

std::span<const PodLook> Waits::looks(const std::string& workload, Span span) const {
    if (!looks_.contains(workload)) return {};
    const auto& all = looks_.at(workload);
    const auto first = std::ranges::lower_bound(all, span.from, {}, &PodLook::at);
    return {first, std::ranges::upper_bound(first, all.end(), span.to, {}, &PodLook::at)};
}

std::map<std::string, Callee> Waits::callees_in(std::span<const PodLook> looks) const {
    std::map<std::string, Callee> callees;
    for (const auto& look : looks) {
        for (const auto& calls : look.seen->calls) {
            const auto& place = places_.at(calls.to);
            auto& callee = callees.try_emplace(place.name, place).first->second;
            callee.open += static_cast<double>(calls.open);
            callee.waiting += static_cast<double>(calls.waiting);
            callee.call_time += calls.waited;
            callee.calls_seen += calls.waiting;
        }
    }
    for (auto& callee : std::views::values(callees)) {
        // A look finds a call half done, on average.
        if (callee.waiting > 0) callee.call_time = from_seconds(2 * to_seconds(callee.call_time) / callee.waiting);
        callee.open /= static_cast<double>(looks.size());
        callee.waiting /= static_cast<double>(looks.size());
    }
    return callees;
}

std::optional<Inside> Waits::during(const std::string& workload, Span span) const {
    const auto seen = looks(workload, span);
    if (seen.empty()) return std::nullopt;
    Inside inside;
    for (const auto& look : seen) {
        inside.unread += ratio(look.seen->unread, std::ssize(seen)).value();
        inside.in_hand += ratio(look.seen->in_hand, std::ssize(seen)).value();
    }
    // A call that is made for a probe or a sample is no long poll.
    const auto is_idle = [](const PodLook& look) { return look.inside() == 0; };
    const auto at_rest = callees_in(looks(workload, {Duration{}, load_began_}) | std::views::filter(is_idle) |
                                    std::ranges::to<std::vector>());
    for (auto& [name, callee] : callees_in(seen)) {
        if (at_rest.contains(name)) callee.waiting = std::max(0.0, callee.waiting - at_rest.at(name).waiting);
        inside.callees.push_back(std::move(callee));
    }
    std::ranges::stable_sort(inside.callees, std::greater(), &Callee::waiting);
    return inside;
}

std::set<std::string> Waits::reached_from(const std::string& workload) const {
    std::set<std::string> names;
    for (std::vector callers{workload}; !callers.empty();) {
        const auto callees = callees_in(looks(callers.back(), {Duration{}, Duration::max()}));
        callers.pop_back();
        for (const auto& [name, callee] : callees) {
            if (names.insert(name).second) callers.push_back(callee.workload);
        }
    }
    return names;
}

}  // namespace peakproof::inline facts
