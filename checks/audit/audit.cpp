#include "checks/audit/audit.hpp"

#include <algorithm>

#include "checks/audit/budget.hpp"
#include "checks/audit/rules.hpp"

namespace peakproof::audit {
namespace {

WorkloadSummary summarise(const Workload& workload, const Options& options) {
    const auto& object = *workload.object;
    const bool is_placed = object.root.at("metadata.namespace").given() || !options.name_space.empty();
    return {.kind = object.kind,
            .name = workload.name(),
            .name_space = is_placed ? std::optional(object.name_space) : std::nullopt,
            .min_replicas = workload.min_replicas,
            .pods = workload.pods(),
            .has_readiness_probe = workload.has_readiness_probe(),
            .label = workload.label()};
}

Decision verdict_from(const std::vector<Finding>& findings) {
    if (std::ranges::contains(findings, Severity::error, &Finding::severity)) return Decision::no_go;
    return std::ranges::any_of(findings, &Finding::is_question) ? Decision::inconclusive : Decision::go;
}

}  // namespace

Report audit_objects(const std::vector<yaml::Node>& objects, const Options& options) {
    const Model model(objects, options);
    Report report{.budgets = work_out_budgets(model)};
    Subject subject{model, report.budgets, std::vector<bool>(model.workloads.size())};
    for (const auto& workload : model.workloads) report.workloads.push_back(summarise(workload, options));
    for (const auto& budget : report.budgets) {
        for (const auto& row : budget.rows) {
            auto& pool_size = report.workloads[row.workload_index].pool_size;
            pool_size = subject.uses_database[row.workload_index] ? plus(pool_size, row.pool.value) : row.pool.value;
            subject.uses_database[row.workload_index] = true;
        }
    }
    for (const auto& workload : model.workloads) {
        if (!report.budgets.empty() && !subject.uses_database[workload.index] && may_be_client(workload))
            report.uncounted.push_back(workload.label());
    }
    for (const auto& rule : all_rules()) {
        Reporter reporter(rule, report);
        rule.check(subject, reporter);
        reporter.finish();
    }
    for (const auto* object : model.inventory.passed_over()) ++report.passed_over[(*object)["kind"].text];
    std::ranges::stable_sort(report.findings, {},
                             [](const Finding& finding) { return std::pair(finding.severity, !finding.is_question); });
    report.verdict = verdict_from(report.findings);
    return report;
}

}  // namespace peakproof::audit
