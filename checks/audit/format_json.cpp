#include "checks/audit/formats.hpp"

namespace peakproof::audit {
namespace {

json::value file_of(const yaml::Location& where) {
    return where.file ? json::value(*where.file) : json::value();
}

json::value line_of(const yaml::Location& where) {
    return where.line > 0 ? json::value(where.line) : json::value();
}

json::object figure_json(const Figure& figure) {
    return {{"value", to_json(figure.value)},
            {"origin", figure.origin == Origin::by_default ? "default" : name_of(figure.origin)},
            {"note", text_or_null(figure.note)}};
}

json::object workload_json(const WorkloadSummary& workload) {
    return {{"kind", workload.kind},
            {"name", workload.name},
            {"namespace", to_json(workload.name_space)},
            {"min_replicas", to_json(workload.min_replicas)},
            {"max_replicas", to_json(workload.pods.peak)},
            {"max_pods_with_surge", to_json(workload.pods.surge)},
            {"max_pods_with_terminating", to_json(workload.pods.terminating)},
            {"pool_size", to_json(workload.pool_size)},
            {"has_readiness_probe", to_json(workload.has_readiness_probe)}};
}

json::object budget_json(const Budget& budget) {
    json::array clients;
    for (const auto& row : budget.rows) {
        clients.push_back(json::object{{"workload", row.workload},
                                       {"assumed", row.assumed},
                                       {"guess", text_or_null(row.guess.what)},
                                       {"replicas", figure_json(row.replicas)},
                                       {"pool", figure_json(row.pool)},
                                       {"processes", figure_json(row.processes)},
                                       {"pods", to_json(row.pods)},
                                       {"connections", to_json(row.connections)},
                                       {"largest_safe_pool", to_json(row.safe_pool)},
                                       {"largest_safe_pool_with_surge_alone", to_json(row.safe_pool_with_surge)},
                                       {"largest_safe_replicas", to_json(row.safe_replicas)}});
    }
    json::array changes;
    for (const auto& change : budget.changes) {
        changes.push_back(json::object{{"workloads", to_json(change.workloads)},
                                       {"setting", text_or_null(change.setting)},
                                       {"from", change.from},
                                       {"to", change.to},
                                       {"file", file_of(change.where)},
                                       {"line", line_of(change.where)}});
    }
    return {{"name", budget.name},
            {"usable", to_json(budget.usable)},
            {"demand", to_json(budget.demand)},
            {"max_connections", figure_json(budget.max_connections)},
            {"reserved", figure_json(budget.reserved)},
            {"clients", std::move(clients)},
            {"changes", std::move(changes)}};
}

json::array findings_json(const std::vector<Finding>& findings) {
    json::array items;
    for (const auto& finding : findings) {
        json::object item{{"rule", finding.rule},
                          {"severity", name_of(finding.severity)},
                          {"workload", text_or_null(finding.workload)},
                          {"file", file_of(finding.where)},
                          {"line", line_of(finding.where)},
                          {"message", finding.message},
                          {"fix", finding.fix}};
        auto& others = item["others"].emplace_array();
        for (const auto& other : finding.others)
            others.push_back(json::object{{"workload", text_or_null(other.workload)},
                                          {"file", file_of(other.where)},
                                          {"line", line_of(other.where)}});
        if (!finding.suppressed_because.empty()) item["reason"] = finding.suppressed_because;
        items.push_back(std::move(item));
    }
    return items;
}

}  // namespace

json::value as_json(const Report& report) {
    json::array workloads;
    json::array databases;
    json::array poolers;
    for (const auto& workload : report.workloads) workloads.push_back(workload_json(workload));
    for (const auto& budget : report.budgets) (budget.is_pooler ? poolers : databases).push_back(budget_json(budget));
    return json::object{{"verdict", decision_code(report.verdict)},   {"workloads", std::move(workloads)},
                        {"databases", std::move(databases)},          {"poolers", std::move(poolers)},
                        {"findings", findings_json(report.findings)}, {"suppressed", findings_json(report.suppressed)},
                        {"passed_over", to_json(report.passed_over)}};
}

json::value as_json(const std::vector<Difference>& differences) {
    return json::object{{"verdict", decision_code(verdict_on(differences))}, {"differences", to_json(differences)}};
}

}  // namespace peakproof::audit
