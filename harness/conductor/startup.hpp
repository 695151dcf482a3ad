#pragma once

#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "harness/conductor/crash_loops.hpp"
#include "harness/kube/client.hpp"
#include "kind-cluster/lab_cluster.hpp"
#include "model/history/run_log.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Follows the workloads and Jobs of a run until its load begins.
class Startup {
public:
    Startup(kube::Client cluster, std::string name_space, RunLog& log, std::stop_token stop, Progress progress);

    void follow_workload(const std::string& name) { workloads_.insert(name); }
    /// `kind` is Job or Pod. With no role, it is waited for only briefly.
    void follow_job(const std::string& kind, const std::string& name, std::optional<JobRole> role);
    const std::set<std::string>& workloads() const { return workloads_; }

    std::set<std::string> workloads_not_crashing() const;
    std::set<std::string> followed() const;  ///< Workloads and Jobs.

    /// Looks again. For a failed Job or a pod that will never start, it shows the end of the log and throws.
    void check();

    // What is still awaited, in words, or nothing.
    std::string unfinished_job() const;
    std::string unsteady_pod() const { return crashes_.unsteady(log_.now()); }

    /// Those with no role that have not ended.
    std::vector<std::string> jobs_left_running() const;

private:
    struct Job {
        std::string kind;
        std::optional<JobRole> role;
        bool done = false;
        std::int64_t failures = 0;
        std::optional<Duration> started;
        PodLog last_words;
    };

    void check_job(const std::string& name, Job& job, const std::vector<PodState>& pods);
    CrashLoops::Pending pending(const std::vector<PodState>& pods) const;
    std::optional<PodLog> log_of(const std::string& pod) const;
    [[noreturn]] void give_up(const std::string& reason, const PodLog& last_words);

    kube::Client cluster_;
    std::string name_space_;
    RunLog& log_;
    std::stop_token stop_;
    Progress progress_;
    std::set<std::string> workloads_;
    std::set<std::string> have_been_ready_;
    std::map<std::string, Job> jobs_;
    CrashLoops crashes_;
    Duration next_look_at_jobs_{};
};

}  // namespace peakproof
