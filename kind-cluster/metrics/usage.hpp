#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kind-cluster/metrics/first_reading.hpp"
#include "kind-cluster/metrics/kubelet_text.hpp"
#include "support/units.hpp"

namespace peakproof::metrics {

struct Usage {
    Moment at;
    Duration window;
    double cores = 0;
    double memory_bytes = 0;
};

using PodUsage = std::map<std::string, Usage>;  ///< By container.

struct ClusterUsage {
    std::map<std::string, Usage> nodes;
    std::map<PodKey, PodUsage> pods;  ///< Only pods with a rate for every container.
};

/// Turns successive scrapes into rates, by the samples' own timestamps and by metrics-server's rules.
class UsageTracker {
public:
    explicit UsageTracker(Duration resolution) : resolution_(resolution) {}

    /// `scrapes` is by node. What it lacks is forgotten, so that no stale rate is served.
    ClusterUsage advance(const std::map<std::string, Scrape>& scrapes);
    /// Starts these containers' series afresh.
    ClusterUsage begin(const std::vector<FirstReading>& readings, Moment now);

private:
    struct Series {
        std::optional<Reading> earlier;
        std::optional<Reading> latest;
        bool is_first = false;  ///< From a FirstReading, and so out of step with the kubelet.
    };

    Series extended(const Series& series, const Reading& reading) const;
    static std::optional<Usage> rate(const Series& series);
    ClusterUsage usage() const;

    Duration resolution_;
    std::map<std::string, Series> nodes_;
    std::map<std::pair<PodKey, std::string>, Series> containers_;
};

}  // namespace peakproof::metrics
