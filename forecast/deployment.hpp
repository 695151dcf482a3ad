#pragma once

#include <functional>
#include <list>

#include "forecast/replica_set.hpp"

namespace peakproof::forecast {

struct ModelPod {
    enum class Stage { waiting, placed, started, ready, leaving, gone };

    std::int64_t number = 0;
    std::int64_t revision = 0;
    Stage stage = Stage::waiting;
    Duration next_step{};
    Duration ready_at{};
    bool has_started = false;
    bool was_ready = false;
    bool killed = false;
};

/// How long one pod takes over each part of its life.
struct PodTimes {
    Duration to_start{};  ///< From when it has a node.
    Duration to_ready{};  ///< From its start.
    Duration to_leave{};
};

/// Kubernetes' Deployment and ReplicaSet controllers, and the lives of their pods.
class Deployment {
public:
    struct Hooks {
        std::function<PodTimes()> times;
        std::function<void(const ModelPod&)> on_change;
    };

    /// Its first pods are Ready from the start.
    Deployment(const WorkloadPlan& plan, std::int64_t replicas, Cluster& cluster, Hooks hooks);

    void scale(std::int64_t replicas);
    void restart();
    /// Removes that many Ready pods, with or without time to drain.
    void remove(Duration now, std::int64_t count, bool at_once);
    void advance(Duration now);

    const std::list<ModelPod>& pods() const { return pods_; }
    std::int64_t desired() const { return desired_; }
    std::int64_t ready() const { return count(ModelPod::Stage::ready); }
    std::int64_t count(ModelPod::Stage stage) const { return counts_.at(static_cast<std::size_t>(stage)); }
    std::int64_t living() const { return std::ssize(pods_) - count(ModelPod::Stage::leaving); }
    /// Its pods as its status has them, which trails while many are made or removed.
    std::int64_t reported() const { return old_.status().living + new_.status().living; }
    bool rolling() const { return old_.wanted > 0 || old_living_ > 0; }
    /// Every pod is Ready and of the newest revision, and none is leaving.
    bool settled() const { return !rolling() && ready() == desired_ && std::ssize(pods_) == desired_; }

private:
    void move(ModelPod& pod, ModelPod::Stage stage);
    void advance(ModelPod& pod, Duration now);
    void plan_rollout();
    bool sync(bool old, Duration now);
    void add_pod(bool old, Duration now);
    void remove_pod(bool old, Duration now);
    void send_away(ModelPod& pod, Duration now);
    bool is_old(const ModelPod& pod) const { return pod.revision != revision_; }
    std::pair<std::int64_t, std::int64_t> surge_and_unavailable() const;

    const WorkloadPlan& plan_;
    Cluster& cluster_;
    Hooks hooks_;
    std::list<ModelPod> pods_;
    std::array<std::int64_t, 6> counts_{};
    std::int64_t desired_;
    std::int64_t revision_ = 0;
    std::int64_t made_ = 0;
    ReplicaSet new_;
    ReplicaSet old_{0};  ///< All older ones together.
    bool idle_ = true;   ///< Both have said all that they have to.
    std::int64_t old_living_ = 0;
};

}  // namespace peakproof::forecast
