#include "harness/conductor/rest.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "harness/conductor/readiness.hpp"
#include "harness/observers/observer.hpp"
#include "harness/scenario/deployment.hpp"
#include "model/scenario/stored_form.hpp"

namespace peakproof {
namespace {

constexpr Duration longest_connect = 20s;
constexpr Duration production_period = 15s;
constexpr Duration production_stabilization = 5min;
constexpr Duration kubelet_refresh = 15s;
constexpr Duration worth_telling = 3s;

}  // namespace

Rest::Rest(const LoadedScenario& loaded, const kube::Client& cluster, std::string name_space, RunLog& log, Halt& halt,
           Progress progress)
    : loaded_(loaded),
      cluster_(cluster),
      name_space_(std::move(name_space)),
      log_(log),
      halt_(halt),
      progress_(std::move(progress)),
      deadline_(log.now() + loaded.scenario.ready_within) {
    for (const auto& manifest : loaded.manifests) {
        if (is_workload(manifest["kind"].text)) workloads_.insert(manifest["metadata"]["name"].text);
    }
    workloads_.insert(loaded.workloads_named.begin(), loaded.workloads_named.end());
}

std::string Rest::await(const std::function<std::string()>& awaited, Duration at_most) {
    std::string pending;
    std::string told;
    auto last_told = Clock::now();
    const auto over = [&] {
        pending = awaited();
        if (!pending.empty() && pending != told && since(last_told) > worth_telling) {
            progress_("Waiting: " + (told = pending));
            last_told = Clock::now();
        }
        return pending.empty();
    };
    wait_for(over, at_most, halt_.token(), 100ms);
    return pending;
}

std::string Rest::await_state(const std::function<std::string(const Latest&)>& awaited, Duration at_most) {
    return await([&] { return log_.read(awaited); }, at_most);
}

void Rest::await_workloads() {
    const auto unready = [&](const Latest& latest) {
        for (const auto& pod : std::views::values(latest.pods)) {
            if (workloads_.contains(pod.workload) && never_starts(pod))
                throw std::runtime_error(fmt::format("the pod {} cannot start: {}", pod.name, pod.trouble));
        }
        return unready_workload(latest, workloads_);
    };
    if (await_state(unready, deadline_ - log_.now()).empty()) return;
    // The first may only be waiting for another.
    std::vector<std::string> pending;
    for (const auto& name : workloads_) {
        auto lack = log_.read([&](const Latest& latest) { return unready_workload(latest, {name}); });
        if (!lack.empty()) pending.push_back(std::move(lack));
    }
    throw std::runtime_error(fmt::format("not ready within {}: {}", format_duration(loaded_.scenario.ready_within),
                                         fmt::join(pending, "; ")));
}

void Rest::brief(const OwnPods& own_pods, std::uint64_t seed) {
    const auto& scenario = loaded_.scenario;
    own_pods.prepare_agents(as_written(loaded_.resolved), seed);
    const auto unreachable = [&] {
        const auto target = own_pods.unreachable_target();
        return target.empty() ? "" : target + " takes no connections";
    };
    if (const auto pending = await(unreachable, longest_connect); !pending.empty()) throw std::runtime_error(pending);

    auto observers = make_observers(scenario) |
                     std::views::transform([](const auto& observer) { return observer->name(); }) |
                     std::ranges::to<std::vector>();
    observers.append_range(std::views::keys(scenario.needs.outputs));
    const auto blind =
        await_state([&](const Latest& latest) { return blind_observer(latest, observers); }, longest_connect);
    if (!blind.empty()) throw std::runtime_error(blind);
}

void Rest::await_baseline(bool is_lab) {
    // The first rate takes two samples and an HPA cycle. This allows one more of each.
    const auto shape = is_lab ? loaded_.scenario.cluster : ClusterShape();
    await_state(autoscaler_without_metrics,
                kubelet_refresh + 2 * (shape.metrics_resolution.value_or(production_period) +
                                       shape.hpa_sync_period.value_or(production_period)));
    const auto scaled_out = [&](const Latest& latest) {
        return above_baseline(latest, std::views::keys(latest.autoscalers) | std::ranges::to<std::set>(),
                              loaded_.scenario.needs);
    };
    const auto unrest = [&](const Latest& latest) {
        for (const auto& pending :
             {scaled_out(latest), unready_workload(latest, workloads_), backlog(latest, loaded_.scenario.needs)}) {
            if (!pending.empty()) return pending;
        }
        return std::string();
    };
    // A live system may never fall quiet, and is not kept waiting for it.
    const auto pending = await_state(unrest, is_lab ? deadline_ - log_.now() : longest_connect);
    if (!is_lab || pending.empty() || log_.read(scaled_out).empty()) return;
    // Starting up, as a JVM does, can take enough CPU to scale out, and the HPA is then in no hurry to go back.
    const auto window = shape.hpa_downscale_stabilization.value_or(production_stabilization);
    progress_(fmt::format(
        "Waiting {} more for the autoscaler to scale in; `cluster: {{hpa_downscale_stabilization: 10s}}` shortens that",
        format_duration(window)));
    await_state(unrest, window);
}

}  // namespace peakproof
