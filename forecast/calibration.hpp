#pragma once

// What real runs measured, in the form that the model uses.

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "checks/verdict.hpp"
#include "forecast/deployment.hpp"

namespace peakproof::forecast {

/// A run with its verdict.
struct Measured {
    Run run;
    const Verdict& verdict;
};

/// A line fitted to a pod's CPU against its work: cores = idle + each × (requests or messages a second).
struct CpuCost {
    double idle = 0;
    double each = 0;
    double error = 0;       ///< As a share of `each`.
    double usual_work = 0;  ///< The run's mean, at which the CPU is known best.

    /// The line at one end of its uncertainty, for a `lean` of -1 or 1. It turns about the run's mean.
    CpuCost leaning(double lean) const;
};

struct WorkloadCalibration {
    WorkloadState settings;
    std::set<std::string> services;
    std::set<std::string> loads;          ///< The HTTP loads that reach it. Its work is their sum.
    std::optional<Needs::Pair> consumes;  ///< A group and its topic, if that is its work instead.
    std::set<std::string> calls;          ///< The Services whose gateway it was seen to cross.
    std::optional<CpuCost> cpu;
    std::optional<double> cpu_limit;  ///< In the run.
    double proven = 0;                ///< The most work a second that one pod was seen to do.
    bool saturated = false;           ///< More was asked of it, so `proven` is all that it can do.
    bool sheds = false;               ///< Once it was full, it turned requests away, and did not let them time out.
    std::map<std::string, double> metrics;  ///< An autoscaler's figure for each pod, for one request a second.
    std::vector<PodTimes> times;            ///< Each part is in order, from the quickest.
    bool saw_pods_leave = false;
    PodSockets::Reading calm, full;  ///< What one pod held with room to spare, and with none.
};

/// One second of a load, at any size.
struct MeasuredSecond {
    struct Tagged {
        std::string tag;
        double share = 0;
        std::map<std::string, double> errors;  ///< As shares of its requests.
        double shed = 0;
        std::vector<std::pair<double, Duration>> latency;  ///< Each share, in rising order, and what it stayed within.
    };

    double use = 0;  ///< Of the busiest workload on the way, as a share of what its pods are proven to do.
    std::vector<Tagged> tags;
};

struct LoadCalibration {
    std::vector<MeasuredSecond> calm;  ///< With no fault and no queue, in order of `use`.
    std::map<std::string, std::vector<MeasuredSecond>> in_fault;
};

struct DatabaseCalibration {
    struct Client {
        std::int64_t held = 0;     ///< By one pod, at most.
        std::int64_t busiest = 0;  ///< Zero if unknown.
        std::optional<std::int64_t> stated;
    };

    DatabaseLimits limits;
    std::map<std::string, Client> clients;  ///< By workload.
    std::int64_t others = 0;                ///< Sessions that belong to no workload.
    std::int64_t own = 0;
};

struct QueueCalibration {
    std::string workers;  ///< Empty if the run does not show whose they are.
    std::int64_t partitions = 0;
    bool has_other_producers = false;
    Duration commit_delay{};
    double age_skew = 1;
    Duration pause{};  ///< For which nothing is committed, each time that a consumer joins or leaves.
};

struct Calibration {
    double divisor = 1;  ///< Of the run, if it was a scale model.
    std::map<std::string, WorkloadCalibration> workloads;
    std::map<std::string, LoadCalibration> loads;
    std::map<std::string, DatabaseCalibration> databases;
    std::map<Needs::Pair, QueueCalibration> queues;  ///< By group and topic.
    std::set<std::string> gateways;                  ///< By Service.
    std::set<SourceId> observers;
    std::map<std::string, double> peak_rates;  ///< By load.
};

/// From the first run. The others, such as a headroom search's trials, add to what a pod is proven to do. `modelled`
/// are the workloads that the forecast plays.
Calibration calibrate(std::span<const Measured> runs, const std::set<std::string>& modelled);

}  // namespace peakproof::forecast
