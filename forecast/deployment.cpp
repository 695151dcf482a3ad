#include "forecast/deployment.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "manifests/field.hpp"

namespace peakproof::forecast {
namespace {

using Stage = ModelPod::Stage;

}  // namespace

Deployment::Deployment(const WorkloadPlan& plan, std::int64_t replicas, Cluster& cluster, Hooks hooks)
    : plan_(plan), cluster_(cluster), hooks_(std::move(hooks)), desired_(replicas), new_(replicas) {
    counts_[static_cast<std::size_t>(Stage::waiting)] = replicas;
    while (made_ < replicas)
        move(pods_.emplace_back(ModelPod{.number = ++made_, .ready_at = -1h, .has_started = true, .was_ready = true}),
             Stage::ready);
}

void Deployment::move(ModelPod& pod, Stage stage) {
    --counts_[static_cast<std::size_t>(std::exchange(pod.stage, stage))];
    ++counts_[static_cast<std::size_t>(stage)];
    hooks_.on_change(pod);
}

std::pair<std::int64_t, std::int64_t> Deployment::surge_and_unavailable() const {
    const auto surge = manifest::portion(plan_.max_surge, desired_, manifest::Round::up).value_or(0);
    const auto unavailable = manifest::portion(plan_.max_unavailable, desired_, manifest::Round::down).value_or(0);
    return {surge, surge == 0 && unavailable == 0 ? 1 : std::min(unavailable, desired_)};
}

// In a rollout, the change is shared among the ReplicaSets by their sizes.
void Deployment::scale(std::int64_t replicas) {
    if (std::exchange(desired_, replicas) == replicas) return;
    if (old_.wanted == 0) {
        new_.wanted = rolling() && plan_.recreate ? 0 : replicas;
        return;
    }
    const auto allowed = replicas + surge_and_unavailable().first;
    old_.wanted =
        std::llround(static_cast<double>(old_.wanted * allowed) / static_cast<double>(old_.wanted + new_.wanted));
    new_.wanted = std::min(replicas, allowed - old_.wanted);
}

void Deployment::restart() {
    ++revision_;
    old_living_ = living();
    old_ = ReplicaSet(old_.wanted + new_.wanted);
    new_ = ReplicaSet(0);
}

void Deployment::send_away(ModelPod& pod, Duration now) {
    old_living_ -= is_old(pod) ? 1 : 0;
    if (pod.stage == Stage::waiting) return move(pod, Stage::gone);
    pod.next_step = now + (pod.killed || !pod.has_started ? Duration{} : hooks_.times().to_leave);
    move(pod, Stage::leaving);
}

void Deployment::remove(Duration now, std::int64_t count, bool at_once) {
    for (auto& pod : pods_) {
        if (pod.stage != Stage::ready || count-- <= 0) continue;
        pod.killed = at_once;
        send_away(pod, now);
    }
}

void Deployment::advance(ModelPod& pod, Duration now) {
    if (pod.stage == Stage::waiting && cluster_.take_room()) {
        pod.next_step = now + hooks_.times().to_start;
        move(pod, Stage::placed);
    }
    if (pod.stage == Stage::placed && pod.next_step <= now) {
        pod.next_step += hooks_.times().to_ready;
        pod.has_started = true;
        move(pod, Stage::started);
    }
    if (pod.stage == Stage::started && pod.next_step <= now) {
        pod.ready_at = now;
        pod.was_ready = true;
        move(pod, Stage::ready);
    }
    if (pod.stage == Stage::leaving && pod.next_step <= now) {
        cluster_.free_room();
        move(pod, Stage::gone);
    }
}

void Deployment::plan_rollout() {
    if (plan_.recreate) {
        const bool old_are_gone = std::ranges::none_of(pods_, [&](const ModelPod& pod) { return is_old(pod); });
        old_.wanted = 0;
        new_.wanted = old_are_gone ? desired_ : 0;
        return;
    }
    const auto [surge, unavailable] = surge_and_unavailable();
    const auto grow = [&] { new_.wanted = std::max(new_.wanted, std::min(desired_, desired_ + surge - old_.wanted)); };
    grow();
    // Old pods may go so long as they and the new ones that are Ready make up what must stay available. The controller
    // goes by each status, and waits until the old one shows the last step.
    if (old_.status().ready <= old_.wanted)
        old_.wanted = std::clamp<std::int64_t>(desired_ - unavailable - new_.status().ready, 0, old_.wanted);
    grow();
}

void Deployment::add_pod(bool old, Duration now) {
    ++counts_[static_cast<std::size_t>(Stage::waiting)];
    old_living_ += old ? 1 : 0;
    auto& pod = pods_.emplace_back(ModelPod{.number = ++made_, .revision = revision_ - (old ? 1 : 0)});
    hooks_.on_change(pod);
    advance(pod, now);
}

// Those that have come least far go first, and then the newest.
void Deployment::remove_pod(bool old, Duration now) {
    auto chosen = pods_.end();
    for (auto pod = pods_.begin(); pod != pods_.end(); ++pod) {
        if (pod->stage < Stage::leaving && is_old(*pod) == old &&
            (chosen == pods_.end() || pod->stage <= chosen->stage))
            chosen = pod;
    }
    if (chosen == pods_.end()) return;
    send_away(*chosen, now);
    if (chosen->stage == Stage::gone) pods_.erase(chosen);
}

bool Deployment::sync(bool old, Duration now) {
    const auto look = [&] {
        const auto is_ready = [&](const ModelPod& pod) { return pod.stage == Stage::ready && is_old(pod) == old; };
        return ReplicaSet::Status{old ? old_living_ : living() - old_living_, std::ranges::count_if(pods_, is_ready)};
    };
    return (old ? old_ : new_)
        .advance(now, cluster_, {look, [&] { add_pod(old, now); }, [&] { remove_pod(old, now); }});
}

void Deployment::advance(Duration now) {
    if (idle_ && settled()) return;
    for (auto& pod : pods_) advance(pod, now);
    pods_.remove_if([](const ModelPod& pod) { return pod.stage == Stage::gone; });
    // While calls are to be had at once, many syncs fit into one step.
    for (bool moved = true; moved;) {
        plan_rollout();
        moved = sync(true, now);
        moved = sync(false, now) || moved;
    }
    idle_ = old_.is_idle() && new_.is_idle();
}

}  // namespace peakproof::forecast
