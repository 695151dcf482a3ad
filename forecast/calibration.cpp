#include "forecast/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <ranges>

#include "checks/diagnosis/diagnosis.hpp"
#include "checks/diagnosis/inquiry.hpp"
#include "checks/evidence/calls.hpp"
#include "checks/routed_loads.hpp"
#include "forecast/pod_costs.hpp"
#include "forecast/work_done.hpp"

namespace peakproof::forecast {
namespace {

constexpr Duration queue_of_requests = 500ms;  ///< More in flight than this is a queue.
constexpr Duration fault_wears_off = 3s;

/// The causes that say that a workload's pods were doing all that they could.
bool shows_full_pods(const CheckResult& check, const std::string& workload) {
    static const std::set<std::string> causes{"cpu_throttled",         "cpu_bound",
                                              "concurrency_exhausted", "pool_full",
                                              "autoscaler_at_maximum", "autoscaler_inside_tolerance"};
    return check.type == diagnosis_type && causes.contains(check.cause) && text_at(check.evidence, "/in") == workload;
}

MeasuredSecond answers_in(const LoadSecond& second, double use) {
    static constexpr std::array percents{10.0, 25.0, 50.0, 75.0, 90.0, 95.0, 98.0, 99.0, 99.9, 100.0};
    std::map<std::string, LoadWindow> by_tag;
    for (const auto* window : second.windows) by_tag[window->tag].add(*window);
    MeasuredSecond answers{use};
    for (const auto& [tag, window] : by_tag) {
        if (window.scheduled == 0) continue;
        auto& tagged =
            answers.tags.emplace_back(tag, ratio(window.scheduled, second.sum(&LoadWindow::scheduled)).value());
        for (const auto& [kind, count] : window.errors) tagged.errors[kind] = ratio(count, window.scheduled).value();
        tagged.shed = ratio(window.shed, window.scheduled).value();
        for (const double percent : percents)
            tagged.latency.emplace_back(percent / 100, window.latency.percentile(percent));
    }
    return answers;
}

class Calibrator {
public:
    Calibrator(const Measured& measured, const std::set<std::string>& modelled) : measured_(measured) {
        for (const auto& name : modelled) {
            if (const auto* settings = evidence_.settings_of(name)) found_.workloads[name].settings = *settings;
        }
        for (const auto& model : history_.all<ScaleModel>()) found_.divisor = model.divisor;
        for (const auto& coverage : history_.all<Coverage>()) found_.observers.insert(coverage.observer);
        for (const auto& window : history_.all<GatewayWindow>()) found_.gateways.insert(window.service);
        for (const auto& service : found_.gateways) {
            for (const auto& caller : callers_of(history_, service)) {
                if (found_.workloads.contains(caller)) found_.workloads.at(caller).calls.insert(service);
            }
        }
        trace_work();
        for (auto& [name, workload] : found_.workloads) measure(name, workload);
        for (const auto& name : std::views::keys(scenario_.databases)) measure_database(name);
    }

    /// Once what each pod is proven to do is final.
    void add_answers(Calibration& all, bool with_faults) {
        for (const auto& name : std::views::keys(scenario_.load)) {
            for (const auto& second : evidence_.load(name).value_or(std::vector<LoadSecond>())) {
                if (with_faults)
                    all.peak_rates[name] =
                        std::max(all.peak_rates[name], static_cast<double>(second.sum(&LoadWindow::scheduled)));
                const auto use = use_in(name, second.start + 500ms, all);
                const auto* fault = fault_at(second.span());
                if (!use || is_spoiled(second.span()) || (fault != nullptr && !with_faults)) continue;
                auto& load = all.loads[name];
                (fault != nullptr ? load.in_fault[fault->name] : load.calm).push_back(answers_in(second, *use));
            }
        }
    }

    const Calibration& found() const { return found_; }

private:
    void trace_work() {
        diagnosis::Inquiry inquiry{evidence_};
        inquiry.harm.whole = evidence_.timeline();
        for (const auto& endpoint : history_.all<EndpointState>()) {
            const auto* pod = pods_.find(endpoint.pod, endpoint.at);
            if (pod != nullptr && found_.workloads.contains(workload_of(*pod)))
                found_.workloads.at(workload_of(*pod)).services.insert(endpoint.service);
        }
        for (const auto& [name, load] : scenario_.load) {
            if (!load.http) continue;
            const auto entrance = diagnosis::entrance_of(inquiry, *load.http);
            const auto reached = inquiry.waits.reached_from(entrance);
            for (auto& [each, workload] : found_.workloads) {
                const auto is_reached = [&](const std::string& service) { return reached.contains(service); };
                // Without sockets, any workload behind a Service may be on the way.
                const bool may_be = inquiry.waits.empty() && !workload.services.empty();
                if (each == entrance || may_be || is_reached(each) ||
                    std::ranges::any_of(workload.services, is_reached))
                    workload.loads.insert(name);
            }
        }
        for (const auto& queue : scenario_.needs.lags) {
            const ConsumerLag lag{queue.first, queue.second};
            const auto workers = scenario_.needs.lags.size() == 1 ? diagnosis::workers_of(inquiry, &lag) : "";
            found_.queues[queue];
            if (!found_.workloads.contains(workers) || !found_.workloads.at(workers).loads.empty()) continue;
            found_.queues[queue].workers = workers;
            found_.workloads.at(workers).consumes = queue;
        }
    }

    void measure(const std::string& name, WorkloadCalibration& workload) {
        const auto& work = work_[name] = work_done(evidence_, name, workload);
        const auto& pods = workloads_.at(name);
        workload.times = pod_times(pods, evidence_.timeline(), workload.saw_pods_leave);
        workload.cpu = cpu_cost(lives_, name, work);
        workload.metrics = metric_rates(pods, work);
        for (const auto& life : lives_) {
            if (life.start->workload == name && life.start->cpu_limit)
                limits_[name][life.start->name] = *life.start->cpu_limit;
        }
        if (limits_.contains(name))
            workload.cpu_limit = std::ranges::fold_left(std::views::values(limits_.at(name)), 0.0, std::plus());
        const auto whole = evidence_.timeline();
        workload.calm = workload.full = usual_sockets(name, whole);
        if (workload.consumes) return measure_consumers(workload, work, pods);

        workload.proven = most_done(work);
        const auto& checks = measured_.verdict.checks;
        const auto cause =
            std::ranges::find_if(checks, [&](const CheckResult& check) { return shows_full_pods(check, name); });
        workload.saturated = cause != checks.end();
        if (!workload.saturated) return;
        measure_when_full(workload, work, *cause->when);
        workload.calm = usual_sockets(name, {whole.from, cause->when->from});
        workload.full = usual_sockets(name, *cause->when);
    }

    PodSockets::Reading usual_sockets(const std::string& workload, Span span) const {
        auto looks = waits_.looks(workload, span) | std::ranges::to<std::vector>();
        if (looks.empty()) return {};
        std::ranges::nth_element(looks, looks.begin() + (std::ssize(looks) / 2), {}, &PodLook::inside);
        return *looks[looks.size() / 2].seen;
    }

    // The best few seconds flatter a pod that was full for many.
    void measure_when_full(WorkloadCalibration& workload, const WorkDone& work, Span full) {
        constexpr std::size_t fewest_seconds = 5;
        std::vector<double> rates;
        for (auto second = work.second_of(full.from); second < work.second_of(full.to); ++second) {
            if (work.asked[second] > work.done[second] * (1 + measuring_error) ||
                work.queued(second, queue_of_requests))
                rates.push_back(work.each_pod(work.done, second + 1, 1));
        }
        if (const double usual = rates.size() >= fewest_seconds ? quantile(rates, 0.5) : 0; usual > 0)
            workload.proven = usual;
        std::int64_t shed = 0;
        std::int64_t failed = 0;
        for (const auto& load : workload.loads) {
            const auto seconds = evidence_.load(load).value_or(std::vector<LoadSecond>());
            shed += sum_of(seconds_within(seconds, full), &LoadWindow::shed);
            failed += sum_of(seconds_within(seconds, full), &LoadWindow::failed);
        }
        workload.sheds = 2 * shed > failed;
    }

    void measure_consumers(WorkloadCalibration& workload, const WorkDone& work, const Workload& pods) {
        auto& queue = found_.queues.at(*workload.consumes);
        const auto backlog = evidence_.backlog(workload.consumes->first, workload.consumes->second);
        if (!backlog) return;
        queue.partitions = std::ssize(backlog->lags.back().sample->partitions);
        const auto delivered = drain_of(routed_, *backlog, workload.consumes->second).delivered;
        const auto is_its_load = [&](const Load& load) {
            return load.kafka && load.kafka->topic == workload.consumes->second;
        };
        const double share =
            std::ranges::any_of(std::views::values(scenario_.load), is_its_load) ? 1 + measuring_error : 0;
        queue.has_other_producers =
            static_cast<double>(backlog->lags.back().produced) > share * static_cast<double>(delivered);
        queue.commit_delay = commit_delay(*backlog);
        queue.age_skew = age_skew(*backlog);
        queue.pause = rebalance_pause(*backlog, pods, queue.commit_delay);
        const auto flat_out = rate_flat_out(work, queue.commit_delay, queue.partitions);
        workload.saturated = flat_out.has_value();
        workload.proven = flat_out.value_or(most_done(work));
    }

    void measure_database(const std::string& name) {
        const auto usages = evidence_.connections(name);
        const auto limits = std::ranges::find(history_.all<DatabaseLimits>(), name, &DatabaseLimits::database);
        if (!usages) return;
        auto& database = found_.databases[name];
        database.limits = *limits;
        database.own = usages->front().counts.front().own;
        for (const auto& [index, owner] : std::views::enumerate(usages->front().owners)) {
            const auto& at_rest = usages->front().counts.front().by_owner;
            if (found_.workloads.contains(owner.name)) {
                database.clients[owner.name] = {owner.pool, owner.busiest};
            } else if (index < std::ssize(at_rest)) {
                database.others += at_rest[static_cast<std::size_t>(index)];
            }
        }
        for (const auto& budget : history_.all<PredictedBudget>()) {
            for (const auto& client : budget.workloads) {
                if (budget.database == name && database.clients.contains(client.name))
                    database.clients.at(client.name).stated = client.pool;
            }
        }
    }

    /// Unset while requests were queueing, which the model works out for itself.
    std::optional<double> use_in(const std::string& load, Duration at, const Calibration& all) const {
        double use = 0;
        for (const auto& [name, workload] : all.workloads) {
            if (!workload.loads.contains(load) || workload.proven <= 0 || !work_.contains(name)) continue;
            const auto& work = work_.at(name);
            const auto second = work.second_of(at);
            const double share = work.each_pod(work.asked, second + 1, 1) / workload.proven;
            if (workload.saturated && (share > 1 + measuring_error || work.queued(second, queue_of_requests) ||
                                       (second > 0 && work.queued(second - 1, queue_of_requests))))
                return std::nullopt;
            use = std::max(use, share);
        }
        return use;
    }

    const FaultEntry* fault_at(Span span) const {
        for (const auto& fault : scenario_.faults | std::views::reverse) {
            const auto in_force = evidence_.fault(fault.name);
            if (in_force && in_force->widened(0s, fault_wears_off).overlaps(span)) return &fault;
        }
        return nullptr;
    }

    // What requests met while the database was full says nothing of a what-if in which it is not.
    bool is_spoiled(Span span) const {
        return std::ranges::any_of(measured_.verdict.checks, [&](const CheckResult& check) {
            return check.cause == "connections_exhausted" && check.when->widened(1s, fault_wears_off).overlaps(span);
        });
    }

    const Measured& measured_;
    const History& history_ = measured_.run.history;
    Scenario scenario_ = as_routed(measured_.run);
    Run routed_{scenario_, history_};
    Workloads workloads_ = workloads_of(history_);
    PodsByName pods_{workloads_};
    Evidence evidence_{routed_, workloads_};
    Waits waits_{history_, workloads_};
    std::vector<ContainerLife> lives_ = containers_of(history_, workloads_);
    std::map<std::string, WorkDone> work_;
    std::map<std::string, std::map<std::string, double>> limits_;  ///< By workload and container.
    Calibration found_;
};

void add_trial(WorkloadCalibration& known, const WorkloadCalibration& trial) {
    if (trial.saturated && !known.saturated) std::tie(known.full, known.sheds) = std::tie(trial.full, trial.sheds);
    if (trial.proven > known.proven && trial.cpu) known.cpu = trial.cpu;
    known.saturated = known.saturated || trial.saturated;
    known.proven = std::max(known.proven, trial.proven);
}

}  // namespace

Calibration calibrate(std::span<const Measured> runs, const std::set<std::string>& modelled) {
    std::list<Calibrator> calibrators;
    for (const auto& run : runs) calibrators.emplace_back(run, modelled);
    auto all = calibrators.front().found();
    for (const auto& trial : calibrators | std::views::drop(1)) {
        for (const auto& [name, workload] : trial.found().workloads) {
            if (all.workloads.contains(name)) add_trial(all.workloads.at(name), workload);
        }
    }
    for (auto& each : calibrators) each.add_answers(all, &each == &calibrators.front());
    for (auto& load : std::views::values(all.loads)) std::ranges::stable_sort(load.calm, {}, &MeasuredSecond::use);
    return all;
}

}  // namespace peakproof::forecast
