#include "harness/observers/container_lives.hpp"

#include <algorithm>
#include <utility>

#include "support/quantity.hpp"

namespace peakproof {
namespace {

constexpr std::size_t id_digits = 12;

std::string short_id(const json::value& holder) {
    const auto id = text_at(holder, "/containerID");
    return id.substr(id.rfind('/') + 1, id_digits);
}

std::optional<Duration> seconds_at(const json::value& object, std::string_view pointer) {
    return integer_at(object, pointer).transform([](std::int64_t seconds) {
        return Duration(std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, INT32_MAX)));
    });
}

ContainerStarted start_of(std::string id, const PodState& pod, const json::value& spec) {
    const auto amount = [&](std::string_view pointer) { return parse_quantity(text_at(spec, pointer)); };
    const auto bytes = [](double quantity) { return static_cast<std::int64_t>(std::clamp(quantity, 0.0, 0x1p52)); };
    return {.id = std::move(id),
            .pod = pod.name,
            .workload = pod.workload.empty() ? pod.name : pod.workload,
            .name = text_at(spec, "/name"),
            .cpu_request = amount("/resources/requests/cpu"),
            .cpu_limit = amount("/resources/limits/cpu"),
            .memory_limit = amount("/resources/limits/memory").transform(bytes),
            .has_pre_stop = value_at(spec, "/lifecycle/preStop").is_object(),
            .pre_stop_sleep = seconds_at(spec, "/lifecycle/preStop/sleep/seconds")};
}

}  // namespace

std::vector<Event> ContainerLives::see(const json::value& pod, const PodState& state, bool deleted) {
    std::vector<Event> events;
    auto& ended = ended_[state.uid];
    const auto grace = seconds_at(pod, "/metadata/deletionGracePeriodSeconds");
    const auto note = [&](const std::string& id, const json::value& spec, const json::value& death) {
        if (id.empty()) return;
        if (ended.try_emplace(id, false).second) events.emplace_back(start_of(id, state, spec));
        if (death.is_object() && !std::exchange(ended.at(id), true))
            events.emplace_back(
                ContainerEnded{id, integer_at(death, "/exitCode").value_or(-1), text_at(death, "/reason"), grace});
    };
    for (const auto& [specs, statuses] : {std::pair{"/spec/initContainers", "/status/initContainerStatuses"},
                                          {"/spec/containers", "/status/containerStatuses"}}) {
        const auto name_of = [](const json::value& container) { return text_at(container, "/name"); };
        for (const auto& status : array_at(pod, statuses)) {
            const auto spec = std::ranges::find(array_at(pod, specs), name_of(status), name_of);
            if (spec == array_at(pod, specs).end()) continue;
            const auto& before = value_at(status, "/lastState/terminated");
            note(short_id(before), *spec, before);
            note(short_id(status), *spec, value_at(status, "/state/terminated"));
        }
    }
    if (!deleted) return events;
    for (const auto& [id, over] : ended) {
        if (!over) events.emplace_back(ContainerEnded{id, -1, "Vanished", grace});
    }
    ended_.erase(state.uid);
    return events;
}

}  // namespace peakproof
