#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "harness/kube/client.hpp"
#include "kind-cluster/metrics/api.hpp"

namespace peakproof::metrics {

/// One open reader for each group that someone asks about. Any thread may call.
class LagReaders {
public:
    explicit LagReaders(kube::Client client) : client_(std::move(client)) {}

    /// From the brokers in the namespace's annotation peakproof.dev/kafka-brokers.
    std::vector<kafka::PartitionLag> read(const LagKey& key);
    void close_unused();

private:
    struct Entry;

    kube::Client client_;
    std::mutex mutex_;
    std::map<std::pair<LagKey, std::string>, std::shared_ptr<Entry>> entries_;  ///< Also by brokers.
};

}  // namespace peakproof::metrics
