#pragma once

#include "harness/conductor/own_pods.hpp"
#include "harness/conductor/site.hpp"

namespace peakproof {

/// Brings a deployed system to the point where load may start. Each wait shares the scenario's `ready_within`.
class Rest {
public:
    Rest(const LoadedScenario& loaded, const kube::Client& cluster, std::string name_space, RunLog& log, Halt& halt,
         Progress progress);

    /// Throws if a workload never becomes Ready.
    void await_workloads();

    /// Hands the scenario to the agents. Throws if an observer cannot see, or a target cannot be reached.
    void brief(const OwnPods& own_pods, std::uint64_t seed);

    /// Baseline replicas, live metrics and no lag. Where these never come the run goes on, and the verdict says so.
    void await_baseline(bool is_lab);

private:
    /// Returns what was still awaited at the deadline.
    std::string await(const std::function<std::string()>& awaited, Duration at_most);
    std::string await_state(const std::function<std::string(const Latest&)>& awaited, Duration at_most);

    const LoadedScenario& loaded_;
    const kube::Client& cluster_;
    std::string name_space_;
    RunLog& log_;
    Halt& halt_;
    Progress progress_;
    Duration deadline_;
    std::set<std::string> workloads_;
};

}  // namespace peakproof
