#pragma once

#include "forecast/cluster.hpp"

namespace peakproof::forecast {

/// The ReplicaSet controller's syncs of one set, one after another. A sync looks at the pods, makes or removes all that
/// are lacking or spare, and only then reports what it had seen. Each of these calls waits its turn, so at hundreds of
/// pods a status is seconds old. That sets the pace of a rollout, and how far it surges.
class ReplicaSet {
public:
    struct Status {
        std::int64_t living = 0;
        std::int64_t ready = 0;

        bool operator==(const Status&) const = default;
    };
    struct Pods {
        std::function<Status()> look;
        std::function<void()> add, remove;
    };

    /// With that many Ready pods.
    explicit ReplicaSet(std::int64_t replicas) : wanted(replicas), status_{replicas, replicas} {}

    /// Gives false once it can do no more at this time.
    bool advance(Duration now, Cluster& cluster, const Pods& pods);
    const Status& status() const { return status_; }
    bool is_idle() const { return phase_ == Phase::idle; }

    std::int64_t wanted;

private:
    enum class Phase { idle, adding, removing, reporting };

    void book(Cluster& cluster, std::int64_t calls);

    Status status_;
    Phase phase_ = Phase::idle;
    Status seen_;
    std::int64_t wanted_then_ = 0;
    std::int64_t left_ = 0;  ///< Pods of this sync for which no call is booked yet.
    std::int64_t batch_ = 1;
    std::deque<Duration> calls_;
};

}  // namespace peakproof::forecast
