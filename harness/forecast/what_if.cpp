#include "harness/forecast/what_if.hpp"

#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/audit/drift.hpp"
#include "harness/fit/footprint.hpp"
#include "harness/scenario/deployment.hpp"
#include "manifests/names.hpp"
#include "model/scenario/namespaces.hpp"
#include "model/scenario/stored_form.hpp"
#include "support/quantity.hpp"

namespace peakproof::forecast {
namespace {

using yaml::Node;

bool is_modelled(const audit::Difference& difference, const Plan& plan) {
    using enum audit::Category;
    const auto& setting = difference.setting;
    if (difference.category == pools) return !setting.starts_with("processes");
    if (setting.ends_with("limits.cpu") && difference.right != "none") {
        // The plan has no limit for a pod of several containers.
        const auto planned = plan.workloads.find(difference.workload);
        return planned != plan.workloads.end() && planned->second.cpu_limit;
    }
    if (difference.category == resources) return setting.ends_with(".cpu");
    return difference.category == scaling || manifest::one_of(setting, {"strategy", "maxSurge", "maxUnavailable"});
}

/// Which build runs, where its servers are, and who it is to them.
bool belongs_to_environment(const audit::Difference& difference) {
    return difference.category == audit::Category::other && !difference.one_sided &&
           manifest::Name(difference.setting).ends_with({"image",    "host",     "hosts",       "hostname",  "port",
                                                         "url",      "uri",      "dsn",         "addr",      "address",
                                                         "endpoint", "servers",  "brokers",     "database",  "dbname",
                                                         "user",     "username", "password",    "token",     "key",
                                                         "secret",   "env",      "environment", "namespace", "region",
                                                         "version"});
}

/// A server is taken to answer as it did, so long as it has no less to do it with.
bool leaves_server_as_able(const audit::Difference& difference, bool may_be_configured) {
    using enum audit::Category;
    if (difference.category == other)
        return may_be_configured || manifest::Name(difference.setting).contains({"partitions", "topics"});
    if (difference.category != scaling && difference.category != resources) return true;
    const auto amount = [&](const std::string& text) {
        return parse_quantity(text).value_or(difference.setting.contains("limits.") ? HUGE_VAL : 0);
    };
    return amount(difference.right) >= amount(difference.left);
}

std::map<std::string, json::value> services_in(const LoadedScenario& loaded) {
    std::map<std::string, json::value> specs;
    for (const auto& object : loaded.manifests) {
        if (object["kind"].text == "Service") specs[name_in_run(loaded.scenario, object)] = as_written(object["spec"]);
    }
    return specs;
}

}  // namespace

void overlay(LoadedScenario& loaded, std::vector<Node> production) {
    Findings findings;
    for (auto& object : production) {
        fill_params(object, loaded, findings);
        // Production's own namespace has another name than the run's.
        if (auto* metadata = object.find("metadata");
            metadata != nullptr && loaded.namespace_of(object) == loaded.target.name_space)
            std::erase_if(metadata->children, [](const Node& field) { return field.key == "namespace"; });
    }
    findings.throw_if_any();
    const auto id = [&](const Node& object) {
        return std::pair(object["kind"].text, name_in_run(loaded.scenario, object));
    };
    const auto target_of = [&](const Node& object) {
        return name_in_run(loaded.scenario, object["metadata"]["namespace"].text,
                           object["spec"]["scaleTargetRef"]["name"].text);
    };
    const auto replaced = production | std::views::transform(id) | std::ranges::to<std::set>();
    const auto scaled = production | std::views::transform(target_of) | std::ranges::to<std::set>();
    std::erase_if(loaded.manifests, [&](const Node& object) {
        const auto target = target_of(object);
        return replaced.contains(id(object)) || (!target.empty() && scaled.contains(target));
    });
    for (const auto& object : loaded.manifests) {
        if (const auto target = target_of(object); !target.empty() && replaced.contains({"Deployment", target}))
            throw BadInput(fmt::format(
                "--manifests has the Deployment {0} and no autoscaler for it, while the scenario has the {1} {2}. "
                "Give production's autoscaler too. If it has none, run the scenario without one.",
                target, object["kind"].text, object["metadata"]["name"].text));
    }
    loaded.manifests.append_range(production | std::views::as_rvalue);
}

std::vector<Forecast::Unknown> unmodelled_changes(const LoadedScenario& run, const LoadedScenario& asked,
                                                  const Plan& plan, bool other_environment) {
    std::vector<Forecast::Unknown> unknowns;
    const auto add = [&](const std::string& what) {
        unknowns.push_back({"not_modelled", fmt::format("the model cannot tell what follows from {}.", what),
                            "Run the scenario with that change, and forecast from that run."});
    };
    const auto servers = fit::footprint_of(run).server_names;
    const auto differences = audit::drift_between(run.manifests, asked.manifests, run.target.name_space);
    // A server's limit on connections is set in its command, a variable or a file, which then differs too.
    std::set<std::string> with_new_limit;
    for (const auto& difference : differences) {
        if (difference.setting == "max_connections") with_new_limit.insert(difference.workload);
    }
    const auto is_followed = [&](const audit::Difference& difference) {
        if (servers.contains(difference.workload))
            return leaves_server_as_able(difference, other_environment || with_new_limit.contains(difference.workload));
        return is_modelled(difference, plan) || (other_environment && belongs_to_environment(difference));
    };
    for (const auto& difference : differences) {
        if (is_followed(difference)) continue;
        add(asked.secrets->blank_out(fmt::format("{}'s {} being {}, and not {}", difference.workload,
                                                 difference.setting, difference.right, difference.left)));
    }
    if (!other_environment && services_in(run) != services_in(asked)) add("a change to a Service");
    for (const auto& load : asked.resolved["load"].children) {
        for (const auto* key : {"http", "grpc", "kafka"}) {
            if (as_written(load[key]) != as_written(run.resolved["load"][load.key][key]))
                add("a change to what " + load.key + " sends");
        }
    }
    for (const auto& fault : asked.scenario.faults) {
        const auto before = std::ranges::find(run.scenario.faults, fault.name, &FaultEntry::name);
        const auto target = fault.part->target();
        if (before == run.scenario.faults.end() || !target || target->object.kind != "Service") continue;
        if (before->part->change() != fault.part->change() || before->length < fault.length)
            add("a change to the fault " + fault.name);
    }
    return unknowns;
}

}  // namespace peakproof::forecast
