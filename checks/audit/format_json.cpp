#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "checks/audit/formats.hpp"
#include "checks/audit/rules.hpp"
#include "support/manifest_files.hpp"

namespace peakproof::audit {
namespace {

std::string_view verdict_name(ExitCode verdict) {
    if (verdict == ExitCode::go) return "go";
    return verdict == ExitCode::no_go ? "no-go" : "inconclusive";
}

json::value text_or_null(const std::string& text) {
    return text.empty() ? json::value() : json::value(text);
}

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
                                       {"replicas", figure_json(row.replicas)},
                                       {"pool", figure_json(row.pool)},
                                       {"processes", figure_json(row.processes)},
                                       {"pods", to_json(row.pods)},
                                       {"connections", to_json(row.connections)},
                                       {"largest_safe_pool", to_json(row.safe_pool)},
                                       {"largest_safe_pool_with_surge_alone", to_json(row.safe_pool_with_surge)},
                                       {"largest_safe_replicas", to_json(row.safe_replicas)}});
    }
    return {{"name", budget.name},
            {"usable", to_json(budget.usable)},
            {"demand", to_json(budget.demand)},
            {"max_connections", figure_json(budget.max_connections)},
            {"reserved", figure_json(budget.reserved)},
            {"clients", std::move(clients)}};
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
        if (!finding.suppressed_because.empty()) item["reason"] = finding.suppressed_because;
        items.push_back(std::move(item));
    }
    return items;
}

json::object sarif_text(std::string_view text) {
    return {{"text", text}};
}

json::object sarif_location(const yaml::Location& where) {
    constexpr auto plain = boost::urls::unreserved_chars + '/';
    std::string_view file = *where.file;
    const bool is_rendered = file.ends_with(rendered_suffix);
    if (is_rendered) file.remove_suffix(rendered_suffix.size());
    const auto uri = (file.starts_with('/') ? "file://" : "") + boost::urls::encode(file, plain);
    const int line = is_rendered ? 1 : std::max(1, where.line);
    return {{"physicalLocation", json::object{{"artifactLocation", json::object{{"uri", uri}}},
                                              {"region", json::object{{"startLine", line}}}}}};
}

json::object sarif_result(const Finding& finding) {
    json::object result{{"ruleId", finding.rule},
                        {"level", name_of(finding.severity)},
                        {"message", sarif_text(finding.message + " " + finding.fix)}};
    if (finding.where.file) result["locations"].emplace_array().push_back(sarif_location(finding.where));
    if (!finding.suppressed_because.empty()) {
        result["suppressions"].emplace_array().push_back(
            json::object{{"kind", "inSource"}, {"justification", finding.suppressed_because}});
    }
    return result;
}

}  // namespace

json::value as_json(const Report& report) {
    json::array workloads;
    json::array databases;
    json::array poolers;
    for (const auto& workload : report.workloads) workloads.push_back(workload_json(workload));
    for (const auto& budget : report.budgets) (budget.is_pooler ? poolers : databases).push_back(budget_json(budget));
    return json::object{{"verdict", verdict_name(report.verdict)},    {"workloads", std::move(workloads)},
                        {"databases", std::move(databases)},          {"poolers", std::move(poolers)},
                        {"findings", findings_json(report.findings)}, {"suppressed", findings_json(report.suppressed)}};
}

json::value as_sarif(const Report& report) {
    json::array rules;
    for (const auto& rule : all_rules()) {
        rules.push_back(json::object{{"id", rule.id},
                                     {"shortDescription", sarif_text(rule.summary)},
                                     {"defaultConfiguration", json::object{{"level", name_of(rule.severity)}}}});
    }
    json::array results;
    for (const auto* findings : {&report.findings, &report.suppressed}) {
        for (const auto& finding : *findings) results.push_back(sarif_result(finding));
    }
    json::object log{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
    const json::object driver{{"name", "peakproof"}, {"rules", std::move(rules)}};
    log["runs"].emplace_array().push_back(
        json::object{{"tool", json::object{{"driver", driver}}}, {"results", std::move(results)}});
    return log;
}

json::value as_json(const std::vector<Difference>& differences) {
    return json::object{{"verdict", verdict_name(verdict_on(differences))}, {"differences", to_json(differences)}};
}

}  // namespace peakproof::audit
