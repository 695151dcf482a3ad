#include "forecast/limits_of_model.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/diagnosis/diagnosis.hpp"
#include "forecast/offered_load.hpp"
#include "forecast/pod_costs.hpp"

namespace peakproof::forecast {
namespace {

using Names = std::set<std::string_view>;

/// The model writes all that these read.
const Names modelled_checks{"http_slo",        "db_connections",  "pools_fit", "scales_out",          "scales_in",
                            "scaling_settles", "endpoints_ready", "kafka_lag", "pods_add_throughput", "recovers"};
/// These ask how one pod behaves, which the number of pods does not change.
const Names carried_checks{"probes_gate_traffic", "drains_cleanly",      "stops_when_asked",
                           "no_restarts",         "memory_lasts",        "connection_hold",
                           "connection_reuse",    "retry_amplification", "calls_move"};
/// What the model would find again, for the same reason, if the what-if left that reason in place.
const Names modelled_causes{"connections_exhausted",
                            "headroom_lost",
                            "maximum_untested",
                            "limit_unknown",
                            "did_not_scale",
                            "scaled_too_slowly",
                            "load_too_short",
                            "already_scaled",
                            "capacity_late",
                            "cpu_throttled",
                            "cpu_bound",
                            "concurrency_exhausted",
                            "pool_full",
                            "autoscaler_at_maximum",
                            "autoscaler_inside_tolerance",
                            "too_few_workers",
                            "too_few_partitions",
                            "idle_consumers",
                            "lag_above_limit",
                            "slow_drain",
                            "rounded_in_favour"};

constexpr auto run_it = "A real run with these settings would settle it.";

class Limits {
public:
    Limits(Forecast& forecast, Plan& plan, const Calibration& calibration, const Measured& run)
        : forecast_(forecast), plan_(plan), calibration_(calibration), run_(run) {}

    void state() {
        forecast_.unknowns = plan_.unknowns;
        checks();
        loads();
        for (const auto& [name, workload] : calibration_.workloads) pods(name, workload, plan_.workloads.at(name));
        for (const auto& fault : plan_.faults) faults(fault);
        servers();
    }

private:
    void unknown(std::string cause, std::string summary, std::string remedy = run_it) {
        forecast_.unknowns.push_back({std::move(cause), std::move(summary), std::move(remedy)});
    }

    void checks() {
        const auto is_modelled_failure = [](const CheckResult& check) {
            return check.blocks() && modelled_causes.contains(check.cause);
        };
        const bool had_modelled_failure = std::ranges::any_of(run_.verdict.checks, is_modelled_failure);
        // The what-if's own limits and length, on what the run recorded.
        auto asked = run_.run.scenario;
        asked.checks = plan_.scenario.checks;
        std::erase_if(asked.checks, [](const CheckEntry& check) { return !carried_checks.contains(check.type); });
        asked.needs.all_restarts = plan_.scenario.needs.all_restarts;
        asked.peak_lasts = plan_.lasts.value_or(plan_.scenario.peak_lasts);
        for (const auto& check : judge({asked, run_.run.history}).checks) {
            if (!carried_checks.contains(check.type)) continue;
            auto& carried =
                forecast_.carried.emplace_back(check.name, check.type, check.cause, check.summary, check.fix);
            // It may have followed from a shortage that the what-if mends.
            if (check.status == Status::pass || (check.status == Status::fail && !had_modelled_failure))
                carried.held = check.status == Status::pass;
        }
        if (!forecast_.carried.empty())
            forecast_.assumed.push_back(
                fmt::format("{} would be as in the run",
                            fmt::join(std::views::transform(forecast_.carried, &Forecast::Carried::name), ", ")));
        for (const auto& check : plan_.scenario.checks) {
            if (!modelled_checks.contains(check.type) && !carried_checks.contains(check.type))
                forecast_.carried.push_back({check.name, check.type, "not_modelled", "the model cannot work this out.",
                                             "Run the scenario itself, with --fit if it is too large."});
        }
        for (const auto& check : run_.verdict.checks) {
            const bool is_symptom =
                check.condition.empty() && check.status == Status::fail && check.type != "scales_out";
            const bool is_understood = modelled_causes.contains(check.cause) || check.type == "pools_fit" ||
                                       carried_checks.contains(check.type);
            if (check.status == Status::pass || check.waived || is_symptom || is_understood) continue;
            unknown("run_not_sound",
                    fmt::format("the run itself found what the model cannot follow: {}", check.summary),
                    "Mend that, run again, and forecast from the new run.");
        }
    }

    void loads() {
        for (const auto& [name, load] : plan_.scenario.load) {
            const auto reaches = [&](const WorkloadCalibration& workload) { return workload.loads.contains(name); };
            if (load.plan.closed()) {
                unknown("not_modelled", fmt::format("{} has a number of users and no rate.", name), "Give it a rate.");
            } else if (load.http && std::ranges::none_of(std::views::values(calibration_.workloads), reaches)) {
                unknown("not_modelled", fmt::format("the run does not show which Deployment serves {}.", name));
            } else if (load.http && (!calibration_.loads.contains(name) || calibration_.loads.at(name).calm.empty())) {
                unknown("not_measured", fmt::format("the run has no second of {} without a fault or a queue.", name),
                        "Begin the run with some seconds of light load.");
            }
        }
        for (const auto& [name, workload] : calibration_.workloads) require_same_mix(name, workload);
        forecast_.assumed.emplace_back("work spreads evenly over Ready pods, and the mix of requests stays");
    }

    // A run gives one cost for all of a workload's requests.
    void require_same_mix(const std::string& name, const WorkloadCalibration& workload) {
        std::vector<double> growths;
        for (const auto& load : workload.loads) {
            const auto peak_in = [&](const Scenario& scenario) {
                return scenario.load.contains(load) ? OfferedLoad(scenario.load.at(load).plan, 1, {}).peak_rate() : 0;
            };
            if (const auto before = peak_in(run_.run.scenario); before > 0)
                growths.push_back(peak_in(plan_.scenario) / before);
        }
        if (!growths.empty() && std::ranges::max(growths) > std::ranges::min(growths) * (1 + measuring_error))
            unknown(
                "not_modelled",
                fmt::format("the loads on {} change by different factors, and the run does not show what each costs.",
                            name));
    }

    void pods(const std::string& name, const WorkloadCalibration& measured, WorkloadPlan& planned) {
        if (!measured.cpu && planned.cpu_limit != measured.cpu_limit)
            unknown("not_measured", fmt::format("the run does not show {}'s CPU.", name));
        const auto leaves = [&](const FaultPlan& fault) { return std::ranges::contains(fault.workloads, name); };
        if (!measured.saw_pods_leave && std::ranges::any_of(plan_.faults, leaves))
            forecast_.assumed.push_back(
                fmt::format("a pod of {} takes from 1 s to its whole grace period to leave", name));
        if (!planned.autoscaler) return;
        std::erase_if(planned.autoscaler->metrics, [&](const MetricPlan& metric) {
            using enum MetricPlan::Kind;
            const bool has_work = !measured.loads.empty() || measured.consumes;
            const bool known = metric.kind == lag       ? measured.consumes == Needs::Pair(metric.group, metric.topic)
                               : metric.kind == per_pod ? measured.metrics.contains(metric.name)
                                                        : has_work && measured.cpu &&
                                                              (metric.kind == cpu_average || planned.cpu_request > 0);
            if (!known)
                unknown("not_measured",
                        fmt::format("the run does not show how {}'s {} follows the load.", name, metric.name),
                        "Run it with that autoscaler, and hold one rate for 30 s.");
            return !known;
        });
    }

    // The model's consumers keep their pace through a fault on a Service.
    void consumers_in(const FaultPlan& fault) {
        const auto target = std::ranges::find(plan_.scenario.faults, fault.name, &FaultEntry::name)->part->target();
        if (!target || target->object.kind != "Service") return;
        const auto& service = target->object.name;
        for (const auto& [name, workload] : calibration_.workloads) {
            if (workload.consumes && (workload.calls.contains(service) || !calibration_.gateways.contains(service)))
                unknown("not_modelled",
                        fmt::format("the model cannot tell what {} does to {}'s consumers.", fault.name, name));
        }
    }

    void faults(const FaultPlan& fault) {
        using enum FaultPlan::Kind;
        if (fault.kind == limit_connections || fault.kind == take_connections) return;
        if (fault.kind == as_measured) consumers_in(fault);
        for (const auto& [name, load] : plan_.scenario.load) {
            if (!load.http || !calibration_.loads.contains(name)) continue;
            const auto& in_fault = calibration_.loads.at(name).in_fault;
            const auto is_on_the_way = [&](const std::string& workload) {
                return calibration_.workloads.contains(workload) &&
                       calibration_.workloads.at(workload).loads.contains(name);
            };
            if (fault.kind != as_measured && std::ranges::none_of(fault.workloads, is_on_the_way)) continue;
            if (!in_fault.contains(fault.name)) {
                unknown("not_measured", fmt::format("the run does not show what {} does to {}.", fault.name, name));
                continue;
            }
            // A fault that costs no request is taken to cost none with more of them. One that does may cost a larger
            // share.
            const auto had_errors = [](const MeasuredSecond& second) {
                return std::ranges::any_of(second.tags, [](const auto& tag) { return !tag.errors.empty(); });
            };
            const double times = OfferedLoad(load.plan, plan_.multiple, {}).peak_rate() /
                                 calibration_.peak_rates.at(name) / calibration_.divisor;
            if (fault.kind != as_measured || times <= 1 + measuring_error) continue;
            const auto& type = std::ranges::find(plan_.scenario.faults, fault.name, &FaultEntry::name)->type;
            if (type == "throttle" || type == "bandwidth") {
                unknown("not_measured", fmt::format("{} sets a cap, which more load may reach.", fault.name));
            } else if (std::ranges::any_of(in_fault.at(fault.name), had_errors)) {
                unknown("not_measured",
                        fmt::format("{} cost requests in the run, and may cost more under more load.", fault.name));
            }
        }
        forecast_.assumed.push_back(fmt::format("requests meet {} as they did in the run", fault.name));
    }

    void pools(const std::string& name, const DatabaseCalibration& database) {
        for (const auto& budget : plan_.budgets) {
            for (const auto& row : budget.workloads) {
                if (budget.database != name || !database.clients.contains(row.name)) continue;
                const auto& client = database.clients.at(row.name);
                const auto in_use = client.busiest > 0 ? client.busiest : client.held;
                const bool was_full = calibration_.workloads.at(row.name).saturated && row.pool > client.stated;
                if (row.pool && row.pool != client.stated && (*row.pool < in_use || was_full))
                    unknown(
                        "not_measured",
                        fmt::format("a pod of {} used {} connections at once, so a pool of {} changes what it can do.",
                                    row.name, in_use, *row.pool));
            }
        }
    }

    void servers() {
        for (const auto& [name, database] : calibration_.databases) {
            forecast_.assumed.push_back(name + " answers as quickly as it did in the run");
            pools(name, database);
            if (!database.limits.role_limits.empty())
                unknown("not_modelled", fmt::format("{} has a limit on connections for a role.", name));
            if (calibration_.divisor > 1 && !plan_.max_connections.contains(name))
                unknown("not_measured", fmt::format("the manifests do not state {}'s limit on connections.", name));
        }
        for (const auto& [queue, measured] : calibration_.queues) {
            if (measured.workers.empty() || measured.partitions == 0)
                unknown("not_modelled",
                        fmt::format("the run does not show which Deployment is the group {}.", queue.first));
            if (measured.has_other_producers)
                unknown("not_modelled", fmt::format("more than the scenario's loads wrote to {}.", queue.second));
            if (calibration_.divisor > 1 && !plan_.partitions.contains(queue.second))
                unknown("not_measured", fmt::format("the manifests do not state the partitions of {}.", queue.second));
        }
        if (!calibration_.queues.empty()) forecast_.assumed.emplace_back("the brokers keep up, and keys spread evenly");
        if (const auto& cluster = plan_.scenario.cluster;
            cluster.hpa_sync_period || cluster.metrics_resolution || cluster.hpa_downscale_stabilization)
            forecast_.assumed.emplace_back("autoscalers keep the timings under `cluster`, and not Kubernetes's own");
        const auto has_many_pods = [](const WorkloadPlan& workload) {
            return static_cast<double>(workload.most_pods()) > Cluster::burst_of_calls;
        };
        if (std::ranges::any_of(std::views::values(plan_.workloads), has_many_pods))
            forecast_.assumed.emplace_back("the controller makes or removes 20 pods a second, as it does by default");
        if (!plan_.scenario.cluster.new_nodes)
            forecast_.assumed.emplace_back("nodes have room for every pod, and its image");
    }

    Forecast& forecast_;
    Plan& plan_;
    const Calibration& calibration_;
    const Measured& run_;
};

}  // namespace

void state_limits(Forecast& forecast, Plan& plan, const Calibration& calibration, const Measured& run) {
    Limits(forecast, plan, calibration, run).state();
}

}  // namespace peakproof::forecast
