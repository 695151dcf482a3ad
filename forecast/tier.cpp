#include "forecast/tier.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include <fmt/format.h>

#include "forecast/pod_costs.hpp"
#include "model/scenario/new_nodes.hpp"

namespace peakproof::forecast {
namespace {

using Stage = ModelPod::Stage;

constexpr double unlimited = std::numeric_limits<double>::infinity();
constexpr Duration production_period = 15s;
/// Requests begin to wait for the next period well before a container has used all of its CPU limit.
constexpr double unthrottled_share = 0.7;
constexpr Duration throttling_period = 100ms;
/// Every pod's sockets are alike, and the diagnosis takes their mean.
constexpr std::size_t pods_looked_at = 10;

double capacity_of(const WorkloadCalibration& measured, const WorkloadPlan& plan, const World& world,
                   const CpuCost& cpu) {
    const double by_limit =
        plan.cpu_limit && cpu.each > 0 ? std::max(0.0, *plan.cpu_limit - cpu.idle) / cpu.each : unlimited;
    const bool limit_is_lower = plan.cpu_limit && plan.cpu_limit < measured.cpu_limit.value_or(unlimited);
    if (measured.saturated && plan.cpu_limit.value_or(unlimited) <= measured.cpu_limit.value_or(unlimited))
        return std::min(measured.proven * (1 - (measuring_error * world.cost)), limit_is_lower ? by_limit : unlimited);
    if (!world.only_what_is_proven)
        return limit_is_lower ? by_limit : std::max(by_limit, measured.proven * (1 + measuring_error));
    return std::min(measured.proven * (1 + measuring_error), limit_is_lower ? unthrottled_share * by_limit : unlimited);
}

Duration part_of(Duration whole, double share) {
    return from_seconds(to_seconds(whole) * share);
}

}  // namespace

Tier::Tier(std::string name, const WorkloadCalibration& measured, const Surroundings& around)
    : name_(std::move(name)),
      measured_(measured),
      around_(around),
      cpu_(measured.cpu.value_or(CpuCost()).leaning(around.world.cost)),
      capacity_(capacity_of(measured, plan_, around.world, cpu_)),
      deployment_(plan_, plan_.autoscaler ? plan_.autoscaler->min : plan_.replicas, around.cluster,
                  {[this] { return draw_times(); }, [this](const ModelPod& pod) { record_pod(pod); }}) {
    const auto& shape = around_.plan.scenario.cluster;
    scrape_offset_ = part_of(shape.metrics_resolution.value_or(production_period), random_.fraction());
    next_cycle_ = part_of(shape.hpa_sync_period.value_or(production_period), random_.fraction());
    record_state();
    if (!plan_.autoscaler) return;
    autoscaler_.emplace(*plan_.autoscaler);
    autoscale();
}

std::string Tier::name_of(const ModelPod& pod) const {
    return fmt::format("{}-{}", name_, pod.number);
}

// The checks only compare addresses. One that was also the pod's name would look like two pods' at once.
std::string Tier::address_of(std::int64_t pod) const {
    return fmt::format("{}.{}", pod, name_);
}

PodTimes Tier::draw_times() {
    // A world at either end draws from that half of what was measured.
    const auto draw = [&](double lean) -> const PodTimes& {
        const double width = 1 - (std::abs(lean) / 2);
        const double share = (lean > 0 ? 1 - width : 0) + (width * random_.fraction());
        return measured_
            .times[static_cast<std::size_t>(std::llround(share * static_cast<double>(measured_.times.size() - 1)))];
    };
    const auto& start = draw(around_.world.slowness);
    const auto to_ready = plan_.start_up ? std::max(Duration{}, *plan_.start_up - start.to_start) : start.to_ready;
    return {start.to_start, to_ready, draw(around_.world.lingering).to_leave};
}

void Tier::record_pod(const ModelPod& pod) {
    const auto name = name_of(pod);
    const bool placed = pod.stage != Stage::waiting;
    const bool left = pod.stage == Stage::leaving || pod.stage == Stage::gone;
    const PodState state{.name = name,
                         .uid = name,
                         .workload = name_,
                         .revision = std::to_string(pod.revision),
                         .node = placed ? "node" : "",
                         .ip = placed ? address_of(pod.number) : "",
                         .started = pod.has_started,
                         .ready = pod.was_ready && pod.stage != Stage::gone,
                         .terminating = left,
                         .gone = pod.stage == Stage::gone,
                         .killed = pod.killed,
                         .owner_kind = "ReplicaSet"};
    auto& recording = around_.recording;
    recording.add(around_.now, state);
    if (pod.stage == Stage::started || (pod.stage == Stage::ready && pod.ready_at < 0s))
        recording.add(around_.now, ContainerStarted{name, name, name_, "main", plan_.cpu_request, plan_.cpu_limit});
    if (!pod.has_started) return;
    for (const auto& service : measured_.services)
        recording.add(around_.now, EndpointState{service, name, pod.stage == Stage::ready, state.ready, state.gone});
}

void Tier::record_state() {
    auto state = measured_.settings;
    state.desired = deployment_.desired();
    state.ready = deployment_.ready();
    state.rolling = deployment_.rolling();
    state.max_surge = plan_.recreate ? "0" : plan_.max_surge;
    if (auto figures = to_json(std::vector{state.desired, state.ready, std::int64_t{state.rolling}});
        figures != recorded_state_) {
        recorded_state_ = std::move(figures);
        around_.recording.add(around_.now, std::move(state));
    }
}

double Tier::cores_at(double work_each) const {
    return measured_.cpu ? std::min(cpu_.idle + (cpu_.each * work_each), plan_.cpu_limit.value_or(unlimited)) : 0;
}

std::int64_t Tier::propose(const MetricPlan& metric, std::optional<double>& current) const {
    using enum MetricPlan::Kind;
    if (metric.kind == lag) {
        const double total = around_.lag(metric);
        current = std::floor(total / static_cast<double>(std::max<std::int64_t>(1, deployment_.living())));
        return proposal_for_total(total, metric.target, deployment_.reported());
    }
    // The HPA reads the mean between the last two scrapes. At production's timings, cAdvisor's own sample is older
    // again.
    const auto resolution = around_.plan.scenario.cluster.metrics_resolution.value_or(production_period);
    const bool through_cadvisor = metric.kind != per_pod && resolution >= production_period;
    const auto scraped = around_.now - ((around_.now + resolution - scrape_offset_) % resolution);
    const auto until = scraped - (through_cadvisor ? part_of(production_period, (1 + around_.world.slowness) / 2) : 0s);
    const auto from = until - resolution;
    double work = 0;
    for (auto second = std::max<std::int64_t>(0, from / 1s); second < std::min(until / 1s, std::ssize(done_)); ++second)
        work += done_[static_cast<std::size_t>(second)] / to_seconds(resolution);

    CountedPods pods;
    for (const auto& pod : deployment_.pods()) {
        if (pod.stage == Stage::leaving) continue;
        // For CPU, a sample that began before the pod was Ready is set aside with the pod.
        const bool is_new = pod.stage != Stage::ready || pod.ready_at > from;
        ++(!is_new ? pods.measured : metric.kind == per_pod && pod.has_started ? pods.missing : pods.unready);
    }
    if (pods.measured == 0) return deployment_.desired();
    current = metric.kind == per_pod       ? measured_.metrics.at(metric.name) * work
              : metric.kind == cpu_average ? cores_at(work)
                                           : std::floor(100 * cores_at(work) / plan_.cpu_request.value());
    return proposal_for_pods(*current / metric.target, pods, 1, deployment_.desired());
}

void Tier::autoscale() {
    const auto& plan = *plan_.autoscaler;
    AutoscalerState state{plan.name, name_, plan.min, plan.max, deployment_.desired()};
    if (plan.down) state.scale_down_window = plan.down->window;
    std::int64_t proposal = plan.metrics.empty() ? deployment_.desired() : 0;
    for (const auto& metric : plan.metrics) {
        auto& shown =
            state.metrics.emplace_back(metric.name, std::nullopt, metric.target, metric.kind == MetricPlan::Kind::lag);
        proposal = std::max(proposal, propose(metric, shown.current));
    }
    if (around_.now >= 0s) deployment_.scale(autoscaler_->decide(around_.now, deployment_.desired(), proposal));
    state.desired = deployment_.desired();
    if (auto shown = to_json(state); shown != recorded_autoscaler_) {
        recorded_autoscaler_ = std::move(shown);
        around_.recording.add(around_.now, std::move(state));
    }
}

void Tier::advance() {
    if (autoscaler_ && around_.now >= next_cycle_) {
        next_cycle_ += around_.plan.scenario.cluster.hpa_sync_period.value_or(production_period);
        autoscale();
    }
    const bool was_settled = deployment_.settled();
    deployment_.advance(around_.now);
    if (!was_settled) record_state();
    peaks_.pods = std::max(peaks_.pods, deployment_.desired());
}

void Tier::work(double asked, double done) {
    const auto pods = static_cast<double>(std::max<std::int64_t>(1, deployment_.ready()));
    asked_.push_back(asked / pods);
    done_.push_back(done / pods);
    peaks_.work_each = std::max(peaks_.work_each, asked_.back());
    // A queue is there to take bursts, so its consumers need not keep up with each second.
    need(asked, measured_.consumes ? 0 : asked);
}

void Tier::need(double work, double lasting_work) {
    const double wanted = std::ceil(lasting_work / capacity_);
    peaks_.pods_wanted =
        std::max<std::int64_t>({peaks_.pods_wanted, peaks_.pods, std::isfinite(wanted) ? std::llround(wanted) : 0});
    if (!measured_.cpu) return;
    const auto pods = static_cast<double>(std::max<std::int64_t>(1, deployment_.ready()));
    peaks_.cores = std::max(peaks_.cores, (pods * cpu_.idle) + (cpu_.each * work));
}

void Tier::record_use(Duration length, double waiting) {
    const double work = done_.empty() ? 0 : done_.back();
    const bool is_full = waiting > 0;
    const bool throttled =
        is_full && plan_.cpu_limit && cores_at(work) >= *plan_.cpu_limit * (1 - (2 * measuring_error));
    const auto periods = plan_.cpu_limit ? std::optional(length / throttling_period) : std::nullopt;
    ContainerUsage usage;
    PodSockets sockets;
    for (const auto& pod : deployment_.pods()) {
        if (pod.stage != Stage::ready) continue;
        const auto name = name_of(pod);
        if (measured_.cpu)
            usage.readings.push_back(
                {name, length, part_of(length, cores_at(work)), periods, throttled || !periods ? periods : 0});
        if (sockets.readings.size() == pods_looked_at) continue;
        auto& held = sockets.readings.emplace_back(is_full ? measured_.full : measured_.calm);
        held.pod = name;
        if (is_full && !measured_.saturated)
            held.in_hand = std::llround(waiting / static_cast<double>(deployment_.ready()));
    }
    if (!usage.readings.empty()) around_.recording.add(around_.now, std::move(usage));
    if (!sockets.readings.empty()) around_.recording.add(around_.now, std::move(sockets));
}

}  // namespace peakproof::forecast
