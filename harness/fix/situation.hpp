#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/audit/model.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/verdict.hpp"
#include "harness/fix/option.hpp"

namespace peakproof::fixing {

/// A run, beside the objects that it was a run of. It refers to all that it is given.
struct Situation {
    Run run;
    const Verdict& verdict;
    const std::vector<yaml::Node>& objects;  ///< As the user wrote them: not translated, and at production's size.
    audit::Options options;
    audit::Model model{objects, options};
    Workloads workloads = workloads_of(run.history);
    Evidence evidence{run, workloads};

    /// Null for a workload that is not among the objects.
    const audit::Workload* manifest_of(const std::string& workload) const;
    ObjectRef reference_to(const manifest::Object& object) const;
    /// The workload that a failure's first fix is about, or empty.
    std::string workload_in(const CheckResult& failure) const;
    /// The fault that began last among those in force as a failure began, or null.
    const FaultEntry* fault_behind(const CheckResult& failure) const;
    /// Whether a container of the workload grew steadily, and was not slowing down.
    bool leaks_memory(const std::string& workload);
    /// A count of the run's pods as production's, if the run was a scale model.
    std::int64_t at_full_size(std::int64_t pods) const;

    /// `fix` has an object, a setting and a `to`.
    Step step(Fix fix) const;
    Step step(const std::string& workload, Setting setting, SettingValue to, const std::string& container = {}) const;
    /// The caller says how the values read. A null takes the field away.
    Step field(const std::string& workload, patch::Part part, std::vector<std::string> path, const json::value& to,
               const std::string& container = {}) const;
    /// Raises the replicas or the autoscaler's minimum, and its maximum where that is in the way. Empty if it has as
    /// many.
    std::vector<Step> at_least(const std::string& workload, std::int64_t pods) const;
};

Step reading(Step step, std::string from, std::string to);

/// With no name, the first. Null if there is none.
const manifest::Container* container_of(const audit::Workload& workload, const std::string& name);

// Both round up to a figure that a person would write.
std::string cpu_quantity(double cores);
std::string memory_quantity(double bytes);

}  // namespace peakproof::fixing
