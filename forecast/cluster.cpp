#include "forecast/cluster.hpp"

#include <algorithm>
#include <limits>

namespace peakproof::forecast {

Cluster::Cluster(std::optional<NewNodes> nodes)
    : nodes_(nodes), room_(nodes ? nodes->spare_pods : std::numeric_limits<std::int32_t>::max()) {}

void Cluster::advance(Duration now) {
    calls_ = std::min(burst_of_calls, calls_ + (calls_a_second * to_seconds(now - std::exchange(now_, now))));
    for (; !nodes_due_.empty() && nodes_due_.front() <= now; nodes_due_.pop_front()) room_ += nodes_->pods_each;
}

Duration Cluster::book_call() {
    --calls_;
    return now_ + from_seconds(std::max(0.0, -calls_) / calls_a_second);
}

bool Cluster::take_room() {
    if (room_ < 1) return false;
    --room_;
    return true;
}

void Cluster::order_nodes(std::int64_t waiting) {
    while (nodes_ && waiting > room_ + (std::ssize(nodes_due_) * nodes_->pods_each))
        nodes_due_.push_back(now_ + nodes_->after);
}

}  // namespace peakproof::forecast
