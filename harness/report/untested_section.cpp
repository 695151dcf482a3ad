#include <fmt/ranges.h>

#include "checks/evidence/containers.hpp"
#include "checks/evidence/load.hpp"
#include "harness/report/sections.hpp"
#include "harness/report/wording.hpp"

namespace peakproof::report {
namespace {

using Names = std::vector<std::string>;

/// A question that matters only to a system that has certain parts.
struct OpenQuestion {
    std::string label;
    Names parts;
    std::string whether;  ///< Goes on with the parts' names.
    Names checks;         ///< Any of these asks it. The first is the one to suggest.
};

std::vector<OpenQuestion> questions_for(const Run& run) {
    Names http;
    Names topics;
    for (const auto& [name, load] : run.scenario.load) (load.http ? http : topics).push_back(name);
    Names autoscaled;
    Names joined;
    Names left;
    const auto workloads = workloads_of(run.history);
    const Span whole = timeline(run.history);
    std::set<std::string_view> behind_services;
    for (const auto& endpoint : run.history.all<EndpointState>()) behind_services.insert(endpoint.pod);
    for (const auto& name : rehearsed_workloads(run, workloads)) {
        const auto& workload = workloads.at(name);
        const auto some_pod = [&](std::optional<Duration> Pod::* step) {
            return !http.empty() && std::ranges::any_of(workload.pods, [&](const Pod& pod) {
                return behind_services.contains(pod.name()) && pod.*step && whole.contains(*(pod.*step));
            });
        };
        if (!workload.autoscaler.empty()) autoscaled.push_back(name);
        if (some_pod(&Pod::ready)) joined.push_back(name);
        if (some_pod(&Pod::terminating)) left.push_back(name);
    }
    const auto names = [](const auto& servers) { return std::views::keys(servers) | std::ranges::to<Names>(); };
    return {
        {"Errors and latency", http, "they stay within limits for", {"http_slo", "tenant_slo"}},
        {"Connections", names(run.scenario.databases), "any are to spare on", {"db_connections"}},
        {"Autoscaling", autoscaled, "pods come in time for", {"scales_out", "scales_from_zero", "scaling_settles"}},
        {"New pods", joined, "they can serve once Ready, in", {"probes_gate_traffic"}},
        {"Leaving pods", left, "requests are lost as they leave", {"drains_cleanly", "scales_in"}},
        {"Consumers", topics, "they keep up with", {"kafka_lag"}},
        {"Lost messages", topics, "any go missing from", {"nothing_lost"}},
        {"Redis", names(run.scenario.redis), "memory is to spare on", {"redis_memory", "cache_state"}},
    };
}

}  // namespace

Section untested_section(const Run& run, const Verdict& verdict) {
    Section section{.title = "What this run did not test"};
    const auto add = [&](const std::string& label, const std::string& words) {
        section.rows.push_back({{label, words}});
    };
    for (const auto& [label, parts, whether, checks] : questions_for(run)) {
        const auto asked = [&](const std::string& type) {
            return std::ranges::contains(verdict.checks, type, &CheckResult::type);
        };
        if (!parts.empty() && std::ranges::none_of(checks, asked))
            add(label, fmt::format("whether {} {}; {} would ask", whether, fmt::join(parts, ", "), checks.front()));
    }
    Names open;
    for (const auto& check : verdict.checks) {
        if (check.status == Status::inconclusive && check.type != evidence_type) open.push_back(check.name);
    }
    if (!open.empty()) add("Asked, and not settled", fmt::to_string(fmt::join(open, ", ")));
    std::set<std::string> faults;
    for (const auto& fault : run.scenario.faults) faults.insert(fault.type);
    add("Other trouble", faults.empty() ? "no fault was rehearsed"
                                        : fmt::format("no fault but {} was rehearsed", fmt::join(faults, ", ")));
    if (const auto load = load_span(run.history))
        add("A longer or higher peak", "load lasted " + format_duration(load->length()));
    if (!verdict.outside_hosts.empty())
        add("Outside hosts", fmt::format("tried, and refused: {}", fmt::join(verdict.outside_hosts, ", ")));
    if (const auto unlike = differences(run.history); !unlike.empty())
        add("Unlike production", fmt::to_string(fmt::join(unlike, "; ")));
    if (!run.scenario.production)
        add("Production's settings", "not compared: the scenario names no production manifests");
    return section;
}

}  // namespace peakproof::report
