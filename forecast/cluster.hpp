#pragma once

#include <deque>

#include "forecast/plan.hpp"

namespace peakproof::forecast {

/// What the whole cluster lets workloads do: the ReplicaSet controller's calls a second, and room on nodes.
class Cluster {
public:
    /// The ReplicaSet controller's client limit, by default.
    static constexpr double calls_a_second = 20;
    static constexpr double burst_of_calls = 30;

    explicit Cluster(std::optional<NewNodes> nodes);

    void advance(Duration now);
    /// When a call that the controller asks for now is made. Calls are made in the order of asking.
    Duration book_call();
    /// Whether a pod finds a node.
    bool take_room();
    void free_room() { ++room_; }
    /// Orders nodes for the pods that no node, present or on its way, has room for.
    void order_nodes(std::int64_t waiting);

private:
    std::optional<NewNodes> nodes_;
    Duration now_{};
    double calls_ = burst_of_calls;  ///< Below zero while some are booked ahead.
    std::int64_t room_;
    std::deque<Duration> nodes_due_;
};

}  // namespace peakproof::forecast
