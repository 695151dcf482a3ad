#pragma once

#include "forecast/autoscaler.hpp"
#include "forecast/calibration.hpp"
#include "forecast/recording.hpp"
#include "forecast/world.hpp"
#include "model/load/random.hpp"

namespace peakproof::forecast {

/// One workload in the model: its pods, its autoscaler, and the work that they share evenly.
class Tier {
public:
    struct Surroundings {
        const Plan& plan;
        const World& world;
        Cluster& cluster;
        Recording& recording;
        const Duration& now;
        /// The messages that a metric counts.
        std::function<double(const MetricPlan&)> lag;
    };

    /// The most that it came to.
    struct Peaks {
        std::int64_t pods = 0;
        std::int64_t pods_wanted = 0;  ///< By its autoscaler's metrics, or to keep each pod to what is proven.
        double cores = 0;
        double work_each = 0;  ///< A second, for one pod.
    };

    Tier(std::string name, const WorkloadCalibration& measured, const Surroundings& around);

    const std::string& name() const { return name_; }
    const WorkloadCalibration& measured() const { return measured_; }
    Deployment& deployment() { return deployment_; }
    const Deployment& deployment() const { return deployment_; }
    const Peaks& peaks() const { return peaks_; }
    std::string address_of(std::int64_t pod) const;
    /// The work that one pod can do a second. Infinite where nothing is known to hold it back.
    double capacity_each() const { return capacity_; }
    /// Its work is more than a pod was measured at.
    bool is_past_proof() const { return !asked_.empty() && asked_.back() > measured_.proven; }

    void advance();
    /// Once a second: the work that was asked of it, and what it did.
    void work(double asked, double done);
    /// Raises its peaks to the cores for `work` a second, and to the pods for `lasting_work`.
    void need(double work, double lasting_work);
    /// What each pod used and held over the last `length`. `waiting` is the queue before them all.
    void record_use(Duration length, double waiting);

private:
    PodTimes draw_times();
    void record_pod(const ModelPod& pod);
    void record_state();
    void autoscale();
    std::int64_t propose(const MetricPlan& metric, std::optional<double>& current) const;
    double cores_at(double work_each) const;
    std::string name_of(const ModelPod& pod) const;

    std::string name_;
    const WorkloadCalibration& measured_;
    Surroundings around_;
    const WorkloadPlan& plan_ = around_.plan.workloads.at(name_);
    Random random_{around_.world.seed, name_};
    CpuCost cpu_;
    double capacity_;
    std::optional<Autoscaler> autoscaler_;
    Duration next_cycle_{};
    Duration scrape_offset_{};
    std::vector<double> asked_, done_;  ///< For one pod, by the second.
    json::value recorded_state_, recorded_autoscaler_;
    Peaks peaks_;
    Deployment deployment_;
};

}  // namespace peakproof::forecast
