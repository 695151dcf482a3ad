#include "harness/forecast/forecast_plan.hpp"

#include <ranges>

#include <fmt/format.h>

#include "checks/audit/audit.hpp"
#include "checks/audit/model.hpp"
#include "harness/fit/limits.hpp"
#include "harness/scenario/scenario_facts.hpp"
#include "manifests/names.hpp"
#include "support/quantity.hpp"

namespace peakproof::forecast {
namespace {

using manifest::Field;

constexpr auto settle_by_running = "Run the scenario itself, with --fit if it is too large.";

ScalingRules rules_in(const Field& stated, ScalingRules rules) {
    const auto seconds = [](const Field& field, Duration fallback) {
        return field.count_or(fallback / 1s).value_or(0) * Duration(1s);
    };
    rules.window = seconds(stated["stabilizationWindowSeconds"], rules.window);
    if (stated["policies"].given()) rules.policies.clear();
    for (const auto& policy : stated["policies"].items())
        rules.policies.push_back({policy["type"].text() == "Percent", policy["value"].count_or(0).value_or(0),
                                  seconds(policy["periodSeconds"], 15s)});
    const auto& select = stated["selectPolicy"].text();
    rules.select = select == "Min"        ? ScalingRules::Select::min
                   : select == "Disabled" ? ScalingRules::Select::disabled
                                          : rules.select;
    return rules;
}

std::optional<MetricPlan> metric_plan(const audit::Metric& metric, bool by_keda) {
    using enum MetricPlan::Kind;
    const auto target = parse_quantity(metric.target);
    if (!target || *target <= 0 || !metric.container.empty() || metric_kind(metric.name) != MetricKind::other)
        return std::nullopt;
    if (metric.name == "cpu")
        return MetricPlan{metric.target_type == "Utilization" ? cpu_utilization : cpu_average, metric.name, *target};
    if (metric.per_pod) return MetricPlan{per_pod, metric.name, *target};
    if (metric.topic.empty() || metric.target_type == "Value") return std::nullopt;
    return MetricPlan{lag,          metric.name,  *target,
                      metric.group, metric.topic, by_keda && metric.settings["allowIdleConsumers"].text() != "true"};
}

class PlanReader {
public:
    explicit PlanReader(const LoadedScenario& asked) : asked_(asked) {}

    Plan read() && {
        auto options = audit_options(asked_);
        options.name_space = asked_.target.name_space;
        const audit::Model model(asked_.manifests, options);
        for (const auto& workload : model.workloads) read_workload(workload);
        plan_.partitions = fit::stated_partitions(asked_.manifests);
        if (const auto otherwise = plan_.partitions.extract(fit::any_new_topic)) {
            for (const auto& topic : std::views::values(asked_.scenario.needs.lags))
                plan_.partitions.try_emplace(topic, otherwise.mapped());
        }
        for (const auto& budget : audit::audit_objects(asked_.manifests, options).budgets) {
            const auto& limit = budget.max_connections;
            if (limit.value && limit.origin != audit::Origin::by_default)
                plan_.max_connections[budget.name] = *limit.value;
            if (budget.is_pooler) unknown(fmt::format("what the pooler {} opens", budget.name));
        }
        const auto& written = asked_.resolved["faults"];
        for (const auto& [index, entry] : std::views::enumerate(asked_.scenario.faults)) {
            const auto& item = written.kind == yaml::Node::Kind::sequence
                                   ? written.children.at(static_cast<std::size_t>(index))
                                   : written;
            read_fault(entry, item[entry.type]);
        }
        for (const auto& object : asked_.manifests) {
            if (object["kind"].text == "ResourceQuota") unknown("the quota " + object["metadata"]["name"].text);
        }
        return std::move(plan_);
    }

private:
    void unknown(const std::string& what) {
        plan_.unknowns.push_back({"not_modelled", fmt::format("the model leaves out {}.", what), settle_by_running});
    }

    void read_workload(const audit::Workload& workload) {
        const auto name = name_in_run(asked_.scenario, workload.object->name_space, workload.name());
        if (workload.is_data_store() || workload.is("Job") || workload.is("CronJob")) return;
        const bool is_deployment = workload.is("Deployment") || workload.is("Application");
        if (!is_deployment && !workload.autoscalers.empty())
            unknown(fmt::format("how the {} {} scales", workload.object->kind, name));
        if (!is_deployment) ordered_.insert(name);
        if (!workload.min_replicas) return unknown(fmt::format("{}, whose replicas are not known", name));
        const auto total = [&](const std::string& resource, const std::string& otherwise) -> std::optional<double> {
            double cores = 0;
            for (const auto& container : workload.containers) {
                const auto each = parse_quantity(container.resource(resource)).or_else([&] {
                    return parse_quantity(container.resource(otherwise));
                });
                if (!each) return std::nullopt;
                cores += *each;
            }
            return cores;
        };
        const auto& strategy = workload.strategy;
        auto& planned = plan_.workloads[name] = {*workload.min_replicas,      {},
                                                 strategy.max_surge,          strategy.max_unavailable,
                                                 strategy.type == "Recreate", total("requests.cpu", "limits.cpu"),
                                                 total("limits.cpu", "")};
        // Its containers would give way one at a time.
        const auto is_limited = [](const manifest::Container& container) {
            return !container.resource("limits.cpu").empty();
        };
        if (workload.containers.size() > 1 && std::ranges::any_of(workload.containers, is_limited))
            planned.cpu_limit.reset();
        if (workload.autoscalers.size() > 1) unknown(fmt::format("a second autoscaler of {}", name));
        if (!workload.autoscalers.empty()) planned.autoscaler = read_autoscaler(name, *workload.autoscalers.front());
    }

    AutoscalerPlan read_autoscaler(const std::string& workload, const audit::Autoscaler& scaler) {
        AutoscalerPlan plan{name_in_run(asked_.scenario, scaler.object->name_space, scaler.object->name),
                            std::max<std::int64_t>(1, scaler.min.value_or(1))};
        plan.max = std::max(plan.min, scaler.max.value_or(0));
        plan.default_window = asked_.scenario.cluster.hpa_downscale_stabilization.value_or(plan.default_window);
        if (scaler.min == 0) unknown(fmt::format("how {} wakes from zero", workload));
        for (const auto& metric : scaler.metrics) {
            const auto planned = metric_plan(metric, scaler.object->kind == "ScaledObject");
            planned ? plan.metrics.push_back(*planned) : unknown(fmt::format("{}'s metric {}", workload, metric.name));
        }
        if (!scaler.behavior.given()) return plan;
        // What the API server fills in.
        plan.up = rules_in(scaler.behavior["scaleUp"], {0s, {{false, 4, 15s}, {true, 100, 15s}}});
        plan.down = rules_in(scaler.behavior["scaleDown"], {plan.default_window, {{true, 100, 15s}}});
        return plan;
    }

    void read_fault(const FaultEntry& entry, const yaml::Node& settings) {
        using enum FaultPlan::Kind;
        auto& fault = plan_.faults.emplace_back(entry.name, as_measured, entry.trigger, entry.length.value_or(0s));
        Findings findings;
        const auto read = [&](std::string_view key, auto& target) {
            if (settings[key]) Fields::read_value(settings[key], findings, target);
        };
        const auto target = entry.part->target();
        if (entry.type == "rolling_deploy") {
            fault.kind = rollout;
            fault.within = 10min;
        } else if (manifest::one_of(entry.type, {"kill_pods", "evict_pods"}) &&
                   manifest::one_of(settings["times"].text, {"", "1"})) {
            fault.kind = entry.type == "kill_pods" ? kill : evict;
            fault.within = 3min;
        } else if (entry.type == "shrink_connections" && settings["form"].text != "restart") {
            fault.kind = limit_connections;
            read("to", fault.count);
        } else if (entry.type == "take_connections") {
            fault.kind = take_connections;
        } else {
            if (!target || target->object.kind != "Service" || !entry.length) unknown("the fault " + entry.name);
            return;
        }
        read("workloads", fault.workloads);
        read("workload", fault.workloads);
        read("database", fault.database);
        read("count", fault.count);
        read("within", fault.within);
        for (auto& workload : fault.workloads) {
            if (locate(workload).name_space == asked_.scenario.name_space) workload = locate(workload).name;
            if (ordered_.contains(workload) || !plan_.workloads.contains(workload))
                unknown(fmt::format("how the pods of {} are replaced", workload));
        }
    }

    const LoadedScenario& asked_;
    Plan plan_{asked_.scenario};
    std::set<std::string> ordered_;  ///< Workloads that no Deployment's rules fit.
};

}  // namespace

Plan forecast_plan(const LoadedScenario& asked) {
    return PlanReader(asked).read();
}

}  // namespace peakproof::forecast
