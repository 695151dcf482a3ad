#include "harness/conductor/rest.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "harness/conductor/readiness.hpp"
#include "harness/observers/observer.hpp"
#include "harness/scenario/deployment.hpp"
#include "model/history/unrest.hpp"
#include "model/scenario/namespaces.hpp"
#include "model/scenario/stored_form.hpp"

namespace peakproof {
namespace {

constexpr Duration longest_connect = 20s;
constexpr Duration production_period = 15s;
constexpr Duration production_stabilization = 5min;
constexpr Duration kubelet_refresh = 15s;
constexpr Duration worth_telling = 3s;
constexpr Duration time_for_a_crash_loop = 1min;
constexpr Duration kube_proxy_sync = 1200ms;
// Of `ready_within`, for a step that may itself be waiting for the next.
constexpr int share_of_a_while = 3;

}  // namespace

Rest::Rest(const LoadedScenario& loaded, const kube::Client& cluster, std::string name_space, RunLog& log, Halt& halt,
           Progress progress)
    : loaded_(loaded),
      log_(log),
      halt_(halt),
      progress_(std::move(progress)),
      deadline_(log.now() + loaded.scenario.ready_within),
      startup_(cluster, std::move(name_space), log, halt.token(), progress_) {}

std::string Rest::await(const std::function<std::string()>& awaited, Duration at_most) {
    std::string pending;
    std::string told;
    auto last_told = Clock::now();
    const auto over = [&] {
        startup_.check();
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

std::string Rest::unsettled(const std::set<std::string>& workloads) const {
    const auto job = startup_.unfinished_job();
    return job.empty() ? log_.read([&](const Latest& latest) { return unready_workload(latest, workloads); }) : job;
}

void Rest::require_settled() {
    if (await([&] { return unsettled(startup_.workloads()); }, deadline_ - log_.now()).empty()) return;
    // The first may only be waiting for another.
    std::vector<std::string> pending;
    if (const auto job = startup_.unfinished_job(); !job.empty())
        pending.push_back(job + " (raise `ready_within`, or list it under `jobs` as keeps_running)");
    for (const auto& name : startup_.workloads()) {
        auto lack = log_.read([&](const Latest& latest) { return unready_workload(latest, {name}); });
        if (!lack.empty()) pending.push_back(std::move(lack));
    }
    throw std::runtime_error(fmt::format("not ready within {}: {}", format_duration(loaded_.scenario.ready_within),
                                         fmt::join(pending, "; ")));
}

void Rest::await_step(const InstallStep& step) {
    for (const auto* object : step.objects) {
        const auto& kind = (*object)["kind"].text;
        const auto name = name_in_run(loaded_.scenario, *object);
        if (runs_to_an_end(*object)) startup_.follow_job(kind, name, role_of(*object, loaded_.scenario));
        if (!is_workload(kind)) continue;
        startup_.follow_workload(name);
        routes_are_new_ = true;
    }
    if (step.wait == InstallStep::Wait::fully) require_settled();
    if (step.wait != InstallStep::Wait::for_a_while) return;
    // A pod that crashes may lack what the next step brings.
    await([&] { return unsettled(startup_.workloads_not_crashing()); },
          loaded_.scenario.ready_within / share_of_a_while);
}

void Rest::await_routes() {
    if (!std::exchange(routes_are_new_, false)) return;
    const auto gateways = std::ssize(loaded_.scenario.needs.gateways);
    const auto gateways_starting = [&](const Latest& latest) {
        const auto is_ready_gateway = [](const PodState& pod) {
            return pod.harness && pod.ready && locate(pod.workload).name.starts_with("peakproof-gateway-");
        };
        return std::string(std::ranges::count_if(std::views::values(latest.pods), is_ready_gateway) < gateways
                               ? "the gateways are starting"
                               : "");
    };
    await_state(gateways_starting, deadline_ - log_.now());
    // Nothing in the API says when a node has its routes.
    if (gateways > 0 || !startup_.workloads().empty()) sleep_for(kube_proxy_sync, halt_.token());
}

void Rest::await_workloads() {
    for (const auto& name : loaded_.workloads_named) startup_.follow_workload(name);
    require_settled();
}

void Rest::brief(OwnPods& own_pods, std::uint64_t seed, const Detours& detours) {
    const auto& scenario = loaded_.scenario;
    own_pods.prepare_agents(as_written(loaded_.resolved), seed, detours);
    const auto unreachable = [&] {
        const auto target = own_pods.unreachable_target();
        return target.empty() ? "" : target + " takes no connections";
    };
    if (const auto pending = await(unreachable, longest_connect); !pending.empty()) throw std::runtime_error(pending);

    auto observers = make_observers(scenario) |
                     std::views::transform([](const auto& observer) { return observer->source(); }) |
                     std::ranges::to<std::vector>();
    observers.append_range(std::views::keys(scenario.needs.outputs));
    // It has no server to fail on, and its first sample takes a second, which the load's lead time covers.
    std::erase(observers, SourceId::host());
    const auto blind =
        await_state([&](const Latest& latest) { return blind_observer(latest, observers); }, longest_connect);
    if (!blind.empty()) throw std::runtime_error(blind);
}

void Rest::await_baseline(bool is_lab) {
    await_autoscalers(is_lab);
    // Last, since a pod may first crash while the rest is awaited. It has then to stay up, or to crash for good.
    await([&] { return startup_.unsteady_pod(); }, std::max(deadline_ - log_.now(), time_for_a_crash_loop));
    log_.record(Rehearsed{startup_.followed()});
    for (const auto& job : startup_.jobs_left_running()) {
        progress_(fmt::format(
            "The Job {} is still running, and the load begins beside it. `jobs: {{{}: finishes}}` would wait for it.",
            job, job));
        log_.record(JobLeftRunning{job});
    }
}

void Rest::await_autoscalers(bool is_lab) {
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
        for (const auto& pending : {scaled_out(latest), unready_workload(latest, startup_.workloads()),
                                    backlog(latest, loaded_.scenario.needs)}) {
            if (!pending.empty()) return pending;
        }
        // Those ask for more than the verdict does, but only of the run's own workloads.
        const auto left = unrest_in(latest, is_lab);
        return left.empty() ? "" : left.front();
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
