#include "forecast/replica_set.hpp"

#include <algorithm>

namespace peakproof::forecast {
namespace {

constexpr std::int64_t most_in_one_sync = 500;  ///< As in Kubernetes.

}  // namespace

void ReplicaSet::book(Cluster& cluster, std::int64_t calls) {
    while (calls-- > 0) calls_.push_back(cluster.book_call());
}

bool ReplicaSet::advance(Duration now, Cluster& cluster, const Pods& pods) {
    if (is_idle()) {
        seen_ = pods.look();
        if (seen_ == status_ && seen_.living == wanted) return false;
        phase_ = seen_.living < wanted ? Phase::adding : Phase::removing;
        wanted_then_ = wanted;
        left_ = std::min(most_in_one_sync, std::abs(wanted - seen_.living));
        // Pods are made in batches that double, and removed all at once.
        batch_ = phase_ == Phase::adding ? 1 : left_;
    }
    for (; !calls_.empty() && calls_.front() <= now; calls_.pop_front()) {
        if (phase_ == Phase::adding) pods.add();
        if (phase_ == Phase::removing) pods.remove();
    }
    if (!calls_.empty()) return false;

    if (left_ > 0) {
        book(cluster, std::min(left_, batch_));
        left_ -= std::ssize(calls_);
        batch_ *= 2;
    } else if (phase_ != Phase::reporting) {
        phase_ = Phase::reporting;
        book(cluster, 1);
    } else if (std::exchange(wanted_then_, wanted) != wanted) {
        book(cluster, 2);  // The set has changed meanwhile, so it is read and written again.
    } else {
        status_ = seen_;
        phase_ = Phase::idle;
    }
    return true;
}

}  // namespace peakproof::forecast
