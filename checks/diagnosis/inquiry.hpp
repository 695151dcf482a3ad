#pragma once

// What the parts of the diagnosis share. Each part looks for one kind of cause, and gives none unless it can show it.

#include <optional>
#include <string>
#include <vector>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

namespace peakproof::diagnosis {

/// Queues stay short up to about this share of any capacity.
inline constexpr double comfortable_use = 0.7;

/// A pod that uses this much of a core, with requests queueing, has a thread that never rests.
inline constexpr double a_whole_core = 0.8;

/// What users felt, or how work fell behind.
struct Harm {
    Span whole;
    Span opening;          ///< Its first part, which the trouble that it led to has yet to cloud.
    std::string entrance;  ///< The workload that the load goes to, or that works on the queue; else empty.
    std::vector<std::string> other_entrances;  ///< In place of it, where a route shares the load among several.
    Duration limit{};                          ///< How long a request may take.
    LoadWindow requests;                       ///< Those of the opening. None for a queue.
    std::optional<double> shortfall;           ///< How many times what was served the peak asks for.
    bool load_went_on = false;                 ///< After the harm, at no lower a rate.

    double rate() const { return static_cast<double>(requests.scheduled) / to_seconds(opening.length()); }
};

// clang-format off
/// verdict.json gives these by name: add freely, never rename.
BOOST_DEFINE_ENUM_CLASS(Code,
    cpu_throttled, cpu_bound, concurrency_exhausted, pool_full, database_locked, database_slow, dependency_slow,
    dependency_failing, pods_missing, pods_cold, load_skewed, hot_partition, too_few_partitions, too_few_workers,
    autoscaler_at_maximum, autoscaler_inside_tolerance, under_pressure, waiting_for_nodes, stopped_before_balancer)
// clang-format on

struct Cause {
    Code code{};
    std::string workload;            ///< Or the server that it lies in.
    std::string words;               ///< As it reads before "from 0:21".
    std::string condition;           ///< As in Broken.
    std::vector<std::string> chain;  ///< From the cause to what users felt, a sentence for each link.
    std::vector<Fix> fixes;
    std::optional<Duration> from;  ///< Where it was seen to begin before the harm did.
    bool more_pods_help = false;
    bool throttled = false;     ///< It had all of its CPU quota, whatever else the code says.
    bool in_a_sidecar = false;  ///< Which requests may not pass through at all.
    std::string and_also;       ///< Why no more pods came, as it reads after "and".
    json::object figures;
    Exhibit exhibit;
};

struct Inquiry {
    Evidence& evidence;
    const Workloads& workloads = evidence.workloads();
    Waits waits = evidence.waits();
    std::vector<ContainerLife> lives = evidence.containers().value_or(std::vector<ContainerLife>());
    Harm harm;

    /// The mean number of a workload's pods that were serving.
    double pods(const std::string& workload, Span span) const;
    /// Whether the lab's machine had no CPU to spare as the harm began. Its pods then hold requests and wait for
    /// nothing.
    bool began_starved() const { return evidence.strain(harm.opening).saturated; }
    /// The fault on an object that was in force as the harm began, or null.
    const FaultEntry* fault_on(const ObjectRef& object) const;
    /// Whether a URL, or a bare host, leads to that place.
    bool is_at(const Callee& callee, const std::string& address) const;
    std::optional<std::int64_t> stated_count(const std::string& workload, Setting setting) const;
    /// What a capacity that is `now` must be to serve the peak in comfort, if the run shows that.
    std::optional<std::int64_t> enough(double now) const;
};

/// The workload behind the Service that a load goes to, or empty.
std::string entrance_of(const Inquiry& inquiry, const HttpLoad& load);
/// A sentence on the first of these, if pods were mostly waiting for it.
std::vector<std::string> main_wait_of(std::span<const Callee> callees);
/// "3", "0.4" or "1,200": a mean, as a reader would say it.
std::string about(double mean);

// cpu.cpp
std::optional<Cause> cpu_limit_of(const Inquiry& inquiry, const std::string& workload);
/// The cores that one serving pod used, if that was seen. With no pod named, the mean of them all.
std::optional<double> cores_of(const Inquiry& inquiry, const std::string& workload, const Pod* only = nullptr);

// pods.cpp
/// A fault that presses on the pods, which would otherwise pass for a flaw of their own.
std::optional<Cause> under_pressure(const Inquiry& inquiry, const std::string& workload);
std::optional<Cause> none_ready(const Inquiry& inquiry, const std::string& workload);
/// Puts a loss of pods before a shortage of capacity that it led to.
void weigh_lost_pods(const Inquiry& inquiry, Cause& shortage);
std::optional<Cause> cold_pods(const Inquiry& inquiry, const std::string& workload);
std::optional<Cause> hot_pod(const Inquiry& inquiry, const std::string& workload);
/// Calls that share one connection, as those of HTTP/2 do, and so one pod, while others stand idle.
std::optional<Cause> pinned_calls(const Inquiry& inquiry, const std::string& caller, const Inside& inside);

// databases.cpp
/// What a database's sessions did in the opening, as means.
struct DatabaseWork : Transactions {
    double running() const { return busy - idle; }
};
/// Unset unless the callee is one of the scenario's databases, and its sessions could be seen.
std::optional<DatabaseWork> database_behind(const Inquiry& inquiry, const Callee& callee);
std::optional<DatabaseWork> work_of(const Inquiry& inquiry, const std::string& database, Span span);
std::optional<Cause> locks_in(const Inquiry& inquiry, const DatabaseWork& work);
Cause slow_database(const Inquiry& inquiry, const DatabaseWork& work, Duration each_request);

// pools.cpp
std::optional<Cause> full_pool(const Inquiry& inquiry, const std::string& workload, const Inside& inside);

// concurrency.cpp
/// A queue inside a program looks like slow code. `may_queue_unseen` says that something else tells them apart.
std::optional<Cause> full_pods(const Inquiry& inquiry, const std::string& workload, const Inside& inside,
                               bool may_queue_unseen);

// autoscalers.cpp
/// Adds to a shortage of capacity why no more pods came, which may make that the cause.
void weigh_autoscaler(const Inquiry& inquiry, Cause& shortage);

// surroundings.cpp
std::optional<Cause> slow_balancer(const Inquiry& inquiry);
/// Adds to a shortage of capacity that new pods waited for a node. Returns whether that is now the cause.
bool weigh_new_nodes(const Inquiry& inquiry, Cause& shortage);

// requests.cpp
/// Follows slow or failed requests from the workload that took them, to whatever they waited for.
std::optional<Cause> follow_requests(const Inquiry& inquiry, const std::string& workload);
/// A Service behind a gateway that gave enough error answers to account for the failed requests.
std::optional<Cause> failing_dependency(const Inquiry& inquiry);
/// Why a workload's calls to one place are slow, if they are.
std::optional<Cause> follow_call(const Inquiry& inquiry, const std::string& caller, const Callee& callee);

// backlogs.cpp
/// The workload that works on a queue, if only one could. `lag` is null for a queue that is not Kafka.
std::string workers_of(const Inquiry& inquiry, const ConsumerLag* lag);
std::optional<Cause> follow_backlog(const Inquiry& inquiry, const ConsumerLag* lag);

}  // namespace peakproof::diagnosis
