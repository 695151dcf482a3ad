#pragma once

#include "harness/faults/fault_context.hpp"

namespace peakproof {

/// The CLI's end of one ephemeral container of ours, in a pod of the user's. One thread at a time may call.
class PressureContainer {
public:
    /// Touches nothing yet.
    PressureContainer(const FaultTools& tools, PodState pod, PressureOrder order);

    /// Adds it to the pod. It takes nothing until it is told to.
    void join();
    /// Whether it answered, or its pod has left. Throws if it has ended, or cannot start.
    bool call(const std::string& name);
    /// Returns once it no longer runs.
    void release();

    const PodState& pod() const { return pod_; }
    const PressureOrder& order() const { return order_; }
    const PressureTaken& taken() const { return taken_; }  ///< By its last answer.
    bool pod_left() const { return pod_left_; }

private:
    bool ask(const std::string& name);
    std::string pod_path() const;
    /// As the kubelet has it. Null until it has been seen, and once the pod is leaving.
    json::value state();

    PodState pod_;
    PressureOrder order_;
    std::string image_;
    std::string name_;
    PodLine line_;
    PressureTaken taken_;
    bool joined_ = false;
    bool pod_left_ = false;
};

}  // namespace peakproof
