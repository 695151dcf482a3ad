#pragma once

#include <map>

#include "harness/observers/container_series.hpp"
#include "model/history/events.hpp"

namespace peakproof {

/// Turns successive looks at cAdvisor's counters into what each container used between two of its samples.
class SeriesUsage {
public:
    /// `containers` are those that run, by id. The result is by how long before `unix_now` the samples were taken.
    std::map<Duration, ContainerUsage> advance(const std::vector<ContainerSeries>& seen,
                                               const std::map<std::string, ContainerStarted>& containers,
                                               double unix_now);

private:
    std::map<std::string, ContainerSeries> last_;  ///< By id.
};

}  // namespace peakproof
