#include "forecast/fault_player.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace peakproof::forecast {

FaultPlayer::FaultPlayer(std::list<Tier>& tiers, std::map<std::string, DatabaseModel>& databases,
                         Tier::Surroundings around)
    : tiers_(tiers), databases_(databases), around_(std::move(around)) {
    for (const auto& fault : around_.plan.faults) faults_.push_back({&fault});
}

void FaultPlayer::miss(Playing& fault, const std::string& why) {
    fault.ended = around_.now;
    around_.recording.add(around_.now, FaultEvent{fault.plan->name, FaultStage::missed, why});
}

void FaultPlayer::await(Playing& fault, bool load_is_over) {
    const auto& trigger = fault.plan->trigger;
    const auto earlier = std::ranges::find(faults_, trigger.after, [](const Playing& each) { return each.plan->name; });
    if (earlier != faults_.end() && !earlier->ended) return;
    if (earlier != faults_.end() && !earlier->began)
        return miss(fault, fmt::format("it was to follow {}, which never fired", trigger.after));
    if (!fault.due) fault.due = std::max(trigger.at.value_or(0s), around_.now + trigger.pause);
    if (load_is_over) return miss(fault, "the load had ended before it could fire");
    if (around_.now < *fault.due) return;
    if (const auto unmet = around_.plan.unmet(around_.recording.latest, trigger, around_.now + Recording::lead_in);
        !unmet.empty()) {
        if (around_.now >= *fault.due + trigger.wait_at_most) miss(fault, "its condition never came true: " + unmet);
        return;
    }
    fault.began = around_.now;
    around_.recording.add(around_.now, FaultEvent{fault.plan->name, FaultStage::applied});
    apply(*fault.plan, true);
}

void FaultPlayer::apply(const FaultPlan& fault, bool on) {
    using enum FaultPlan::Kind;
    if (const auto database = databases_.find(fault.database); database != databases_.end()) {
        if (fault.kind == limit_connections) database->second.limit_to(on ? std::optional(fault.count) : std::nullopt);
        if (fault.kind == take_connections) database->second.take(on ? fault.count : 0);
    }
    for (auto& tier : tiers_) {
        if (!on || !std::ranges::contains(fault.workloads, tier.name())) continue;
        if (fault.kind == rollout) tier.deployment().restart();
        if (fault.kind == kill || fault.kind == evict)
            tier.deployment().remove(around_.now, fault.count, fault.kind == kill);
    }
}

void FaultPlayer::hold(Playing& fault) {
    const auto& plan = *fault.plan;
    const auto is_unsettled = [&](const Tier& tier) {
        const auto& pods = tier.deployment();
        return std::ranges::contains(plan.workloads, tier.name()) &&
               (pods.rolling() || pods.ready() < pods.desired() || pods.count(ModelPod::Stage::leaving) > 0);
    };
    if (std::ranges::any_of(tiers_, is_unsettled)) {
        if (around_.now >= *fault.began + plan.within)
            miss(fault, fmt::format("it had not ended after {}, as the controller makes or removes at most 20 pods a "
                                    "second, and each must start",
                                    format_duration(plan.within)));
        return;
    }
    if (around_.now < *fault.began + plan.length) return;
    fault.ended = around_.now;
    apply(plan, false);
    const bool is_modelled = plan.kind != FaultPlan::Kind::as_measured;
    around_.recording.add(around_.now,
                          FaultEvent{plan.name, FaultStage::observed, is_modelled ? "modelled" : "as in the run"});
    around_.recording.add(around_.now, FaultEvent{plan.name, FaultStage::reverted});
}

void FaultPlayer::advance(bool load_is_over) {
    for (auto& fault : faults_) {
        if (fault.ended) continue;
        fault.began ? hold(fault) : await(fault, load_is_over);
    }
}

std::optional<Duration> FaultPlayer::all_ended() const {
    Duration last{};
    for (const auto& fault : faults_) {
        if (!fault.ended) return std::nullopt;
        last = std::max(last, *fault.ended);
    }
    return last;
}

std::vector<std::pair<std::string, Duration>> FaultPlayer::in_force() const {
    std::vector<std::pair<std::string, Duration>> found;
    for (const auto& fault : faults_) {
        if (fault.began && !fault.ended) found.emplace_back(fault.plan->name, around_.now - *fault.began);
    }
    return found;
}

std::map<std::string, Duration> FaultPlayer::starts() const {
    std::map<std::string, Duration> found;
    for (const auto& fault : faults_) {
        if (fault.began) found[fault.plan->name] = *fault.began;
    }
    return found;
}

}  // namespace peakproof::forecast
