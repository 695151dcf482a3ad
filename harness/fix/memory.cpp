// Containers and Redis servers that run out of memory.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/evidence/containers.hpp"
#include "harness/fix/remedies.hpp"
#include "manifests/server_url.hpp"
#include "support/quantity.hpp"

namespace peakproof::fixing {
namespace {

constexpr double mebibyte = 1 << 20;
/// Redis needs as much again beside its data, for fragmentation, clients' buffers and a fork.
constexpr double share_for_data = 0.5;

/// The workload that is one of the scenario's Redis servers, or empty.
std::string server_of(const Situation& situation, const std::string& redis) {
    const auto& scenario = situation.run.scenario;
    const auto address = manifest::parse_address(scenario.redis.at(redis).url);
    const auto service = address ? service_in_run(scenario, address->host, situation.options.name_space) : redis;
    const auto pods = pods_behind(situation.run.history, situation.workloads, service);
    return pods.empty() ? "" : workload_of(*pods.front());
}

std::optional<double> limit_of(const Situation& situation, const std::string& workload, const std::string& container) {
    const auto* manifest = situation.manifest_of(workload);
    if (manifest == nullptr) return std::nullopt;
    const auto* found =
        manifest->redis_server() != nullptr ? manifest->redis_server() : container_of(*manifest, container);
    return found != nullptr ? parse_quantity(found->resource("limits.memory")) : std::nullopt;
}

Step maxmemory(const Situation& situation, const Fix& advised, std::int64_t from, double to) {
    const auto written = [](double bytes) {
        return fmt::format("{:.0f}mb", std::max(1.0, std::floor(bytes / mebibyte)));
    };
    Fix fix{.object = advised.object, .setting = Setting::maxmemory, .to = written(to)};
    if (from > 0) fix.from = written(static_cast<double>(from));
    return situation.step(fix);
}

/// Whether it gained as fast in the last quarter of the load as a server that keeps everything would.
bool is_still_filling(Situation& situation, const std::string& redis) {
    const auto states = situation.evidence.redis(redis);
    const auto load = situation.evidence.load_span();
    if (!states || !load || states->back()->evicted > states->front()->evicted) return false;
    Series used;
    for (const auto* state : *states) used.add(state->at, static_cast<double>(state->used));
    const double in_all = used.at(load->to) - used.at(load->from);
    constexpr double half_as_fast = 0.125;
    return in_all > mebibyte && used.at(load->to) - used.at(load->to - load->length() / 4) > half_as_fast * in_all;
}

// A larger limit must be shown to hide no leak, so here a shorter climb counts than would in a verdict.
std::string doubt_about_growth(const Situation& situation, const std::string& workload) {
    constexpr Duration shortest = 12s;
    auto trends = memory_trends(situation.run.history, shortest).trends();
    std::erase_if(trends, [&](const MemoryTrend& trend) { return trend.container.workload != workload; });
    if (trends.empty() && situation.verdict.decision == Decision::go)
        return fmt::format(
            "With a larger limit, the load was too short to show whether {} leaks. Hold it for 30 s or more, and try "
            "again.",
            workload);
    if (std::ranges::none_of(trends, [](const MemoryTrend& trend) { return trend.bytes_a_second > 0; })) return {};
    return fmt::format(
        "With a larger limit, {}'s memory went on growing under steady load. Find what it keeps from each request, "
        "and bound that.",
        workload);
}

}  // namespace

Options more_memory(Situation& situation, const CheckResult& failure) {
    const auto workload = situation.workload_in(failure);
    const auto* manifest = situation.manifest_of(workload);
    if (manifest == nullptr || situation.leaks_memory(workload)) return {};
    const auto& container = failure.fixes.front().container;
    const auto limit = limit_of(situation, workload, container);
    // Redis grows to any limit that it is not told of.
    if (!limit || manifest->redis_server() != nullptr) return {};
    return {{{situation.step(workload, Setting::memory_limit, memory_quantity(2 * *limit), container)},
             "A container that is killed does not show what it needs, so this is twice as much.",
             "have each pod hold less, as with a smaller heap, a smaller cache or fewer processes"}};
}

Options bound_redis(Situation& situation, const CheckResult& failure) {
    const auto& name = failure.fixes.front().object.value().name;
    const auto states = situation.evidence.redis(name);
    if (!states) return {};
    const auto peak = static_cast<double>(std::ranges::max(*states, {}, &RedisState::used)->used);
    const auto limit = limit_of(situation, server_of(situation, name), {});
    // Which keys may be lost is not ours to say, and with a bound it would refuse writes.
    if (states->back()->policy == "noeviction") return {};
    return {{{maxmemory(situation, failure.fixes.front(), 0, limit ? *limit * share_for_data : 2 * peak)},
             fmt::format("It then evicts keys under {}, at {}.", states->back()->policy,
                         limit ? "half of its container's limit" : "twice what this run stored")}};
}

Options larger_redis(Situation& situation, const CheckResult& failure) {
    const auto& name = failure.fixes.front().object.value().name;
    const auto states = situation.evidence.redis(name);
    if (!states || states->back()->limit == 0) return {};
    const auto now = situation.at_full_size(states->back()->limit);
    const double wanted = 2 * static_cast<double>(now);
    Option option{{maxmemory(situation, failure.fixes.front(), now, wanted)},
                  "A server that is full does not show what it needs, so this is twice as much.",
                  "give its keys a shorter TTL"};
    const auto server = server_of(situation, name);
    if (const auto limit = limit_of(situation, server, {}); limit && *limit * share_for_data < wanted)
        option.steps.push_back(situation.step(server, Setting::memory_limit, memory_quantity(wanted / share_for_data)));
    return {option};
}

std::string hidden_leak(Situation& situation, const Step& step) {
    const auto* value = std::get_if<patch::NewValue>(&step.change);
    if (value == nullptr) return {};
    const auto& name = value->object.name;
    const auto* manifest = situation.manifest_of(name);
    if (value->setting == Setting::memory_limit && manifest != nullptr && manifest->redis_server() == nullptr)
        return doubt_about_growth(situation, name);
    if (value->setting == Setting::maxmemory && !step.from.empty() && is_still_filling(situation, name))
        return fmt::format(
            "With more room, {} went on filling at the same pace. If it is only a cache, set its maxmemory-policy to "
            "allkeys-lru. If not, give its keys a shorter TTL, or keep its cache apart from its state.",
            name);
    return {};
}

}  // namespace peakproof::fixing
