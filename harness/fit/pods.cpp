#include "harness/fit/pods.hpp"

#include <cmath>

#include <fmt/format.h>

#include "harness/fit/editing.hpp"
#include "harness/scenario/deployment.hpp"
#include "manifests/field.hpp"
#include "manifests/names.hpp"
#include "support/quantity.hpp"

namespace peakproof::fit {
namespace {

using manifest::Count;
using manifest::Field;
using yaml::Node;

// With no policies of its own, an HPA may double its pods or add this many, whichever is more, every 15 s.
constexpr std::int64_t pods_added_by_default = 4;
constexpr auto doubling_alone = "[{type: Percent, value: 100, periodSeconds: 15}]";
constexpr std::int64_t longest_policy_period = 1800;

/// Where a kind of autoscaler keeps its range, and what it takes where that is not stated.
struct RangeKeys {
    const char* least;
    const char* most;
    std::int64_t least_default;
    Count most_default;
    const char* behavior;  ///< Null where it cannot be set.
};

std::optional<RangeKeys> range_keys_of(const Node& object) {
    const auto& kind = object["kind"].text;
    if (kind == "HorizontalPodAutoscaler") {
        return RangeKeys{
            "minReplicas", "maxReplicas", 1, {}, object["apiVersion"].text == "autoscaling/v1" ? nullptr : "behavior"};
    }
    if (kind == "ScaledObject")
        return RangeKeys{"minReplicaCount", "maxReplicaCount", 0, 100,
                         "advanced.horizontalPodAutoscalerConfig.behavior"};
    if (is_nais_application(object)) return RangeKeys{"replicas.min", "replicas.max", 2, 4, nullptr};
    return std::nullopt;
}

class PodDivider {
public:
    PodDivider(const Scenario& scenario, const std::set<std::string>& servers, Divider& divider)
        : scenario_(scenario), servers_(servers), divider_(divider) {}

    void divide_autoscaler(Node& object) {
        const auto keys = range_keys_of(object);
        if (!keys) return;
        const auto& target = is_nais_application(object) ? object["metadata"] : object["spec"]["scaleTargetRef"];
        workload_ = name_in_run(scenario_, object["metadata"]["namespace"].text, target["name"].text);
        auto& spec = made_at(object, "spec");
        const auto least = Field(spec).at(keys->least).count_or(keys->least_default);
        const auto most = Field(spec).at(keys->most).count_or(keys->most_default);
        if (servers_.contains(workload_) || !least || !most) return;

        const auto model_most = most_[workload_] = divider_.most_pods(part(keys->most, Setting::max_replicas), *most);
        const auto model_least = divider_.count(part(keys->least, Setting::min_replicas), *least, Harder::when_lower);
        put(made_at(spec, keys->most), std::to_string(model_most));
        put(made_at(spec, keys->least), std::to_string(model_least));
        if (static_cast<double>(*most) < divider_.divisor()) undivided_.insert(workload_);
        divide_totals(spec);
        if (model_least < model_most) divide_steps(spec, keys->behavior, model_least, model_most);
    }

    void divide_workload(Node& object) {
        if (!manifest::one_of(object["kind"].text, {"Deployment", "StatefulSet", "ReplicaSet", "Rollout"})) return;
        workload_ = name_in_run(scenario_, object);
        auto& spec = made_at(object, "spec");
        const auto stated = Field(spec)["replicas"].count_or(1);
        if (servers_.contains(workload_) || !stated) return;
        if (most_.contains(workload_)) {
            // The autoscaler decides, so this is only where it starts from.
            const auto start = Divider(divider_.divisor()).count({}, *stated, Harder::when_lower);
            if (spec["replicas"]) put(made_at(spec, "replicas"), std::to_string(start));
        } else {
            most_[workload_] = divider_.most_pods(part("replicas", Setting::replicas), *stated);
            put(made_at(spec, "replicas"), std::to_string(most_.at(workload_)));
            if (static_cast<double>(*stated) < divider_.divisor()) undivided_.insert(workload_);
        }
        if (object["kind"].text == "Deployment" && spec["strategy"]["type"].text != "Recreate") divide_rollout(spec);
    }

    void divide_disruption_budget(Node& object) {
        if (object["kind"].text != "PodDisruptionBudget") return;
        for (const auto& [key, harder] :
             {std::pair{"minAvailable", Harder::when_lower}, {"maxUnavailable", Harder::when_higher}}) {
            const auto pods = manifest::whole_number(object["spec"][key].text);
            if (!pods) continue;
            const auto what = fmt::format("the disruption budget {}'s {}", name_in_run(scenario_, object), key);
            put(made_at(made_at(object, "spec"), key),
                std::to_string(harder == Harder::when_lower ? divider_.room(what, *pods)
                                                            : divider_.count({what}, *pods, harder)));
        }
    }

private:
    ScaleModel::Part part(std::string_view key, std::optional<Setting> setting = {}) const {
        return {fmt::format("{}'s {}", workload_, key), workload_, setting};
    }

    // A target for each pod stays. One for the whole workload shrinks with the load.
    void divide_totals(Node& spec) {
        const auto divide = [&](Node& figure) {
            if (const auto total = parse_quantity(figure.text)) {
                constexpr double thousandths = 1000;  // The finest that an HPA reads.
                const auto share = divider_.rate(part(figure.key).what, *total);
                put(figure, fmt::format("{}", std::ceil(share * thousandths) / thousandths));
                figure.quoted = true;
            }
        };
        for (auto& metric : spec["metrics"] ? spec.find("metrics")->children : no_items_) {
            for (const auto* source : {"external", "object"}) {
                // A time does not grow with the load.
                const bool is_time = metric_kind(metric[source]["metric"]["name"].text) == MetricKind::age;
                if (metric[source]["target"]["value"] && !is_time)
                    divide(made_at(*metric.find(source), "target.value"));
            }
        }
        for (auto& trigger : spec["triggers"] ? spec.find("triggers")->children : no_items_) divide_trigger(trigger);
    }

    void divide_trigger(Node& trigger) {
        const bool is_total = trigger["metricType"].text == "Value";
        // What a query gives may be a time or a ratio.
        const bool counts = !manifest::one_of(trigger["type"].text, {"prometheus", "postgresql"});
        for (auto& setting : made_at(trigger, "metadata").children) {
            const auto figure = parse_quantity(setting.text).value_or(0);
            const bool is_target = manifest::one_of(setting.key, {"value", "threshold", "lagThreshold", "listLength",
                                                                  "queueLength", "messageCount", "targetQueryValue"});
            const bool is_most = setting.key == "desiredReplicas";
            if (figure <= 0 || !(is_most || setting.key.starts_with("activation") || (is_total && is_target))) continue;
            if (!counts) {
                divider_.leave_whole(part(setting.key).what);
                continue;
            }
            put(setting, std::to_string(divider_.count(part(setting.key), std::llround(std::ceil(figure)),
                                                       is_most ? Harder::when_lower : Harder::when_higher)));
        }
    }

    void divide_steps(Node& spec, const char* behavior, std::int64_t least, std::int64_t most) {
        const auto policies = behavior != nullptr ? fmt::format("{}.scaleUp.policies", behavior) : "";
        if (behavior == nullptr || !Field(spec).at(policies).given()) {
            if (least >= pods_added_by_default) return;  // Doubling is the larger step, as it is in production.
            if (behavior == nullptr) {
                auto step = part("least step up");
                step.production = step.model = pods_added_by_default;
                step.lean = Lean::in_favour;
                return divider_.note(std::move(step));
            }
            auto& list = made_at(spec, policies);
            list.kind = Node::Kind::sequence;
            list.children = yaml::parse(doubling_alone, "the scale model").front().children;
            return;
        }
        for (auto& policy : made_at(spec, policies).children) {
            const auto value = manifest::whole_number(policy["value"].text);
            const auto period = manifest::whole_number(policy["periodSeconds"].text);
            if (!value || !period || *value == 0) continue;
            // A step that is too large comes that much less often.
            const double excess =
                policy["type"].text == "Pods" ? divide_step(policy, *value) : excess_of_share(*value, least, most);
            const auto longer =
                std::min<double>(longest_policy_period, std::ceil(static_cast<double>(*period) * excess));
            put(made_at(policy, "periodSeconds"), std::to_string(std::llround(longer)));
        }
    }

    /// Returns how many times too large the step is then.
    double divide_step(Node& policy, std::int64_t pods) {
        const auto step = divider_.count(part("step up"), pods, Harder::when_lower);
        put(made_at(policy, "value"), std::to_string(step));
        return std::max(1.0, divider_.divisor() * static_cast<double>(step) / static_cast<double>(pods));
    }

    // The HPA rounds a share up, so 5% of two pods is half as many again.
    double excess_of_share(std::int64_t percent, std::int64_t least, std::int64_t most) {
        double excess = 1;
        for (auto pods = std::max<std::int64_t>(1, least); pods < most; ++pods) {
            const double share = static_cast<double>(pods * percent) / 100;
            excess = std::max(excess, std::ceil(share) / share);
        }
        auto step = part("step up, in percent");
        step.production = static_cast<double>(percent);
        step.model = std::round(excess * step.production);
        // The first step comes at once, whatever the period.
        step.lean = std::max<std::int64_t>(1, least) * percent < 100 ? Lean::in_favour : Lean::against;
        if (excess > 1) divider_.note(std::move(step));
        return excess;
    }

    void divide_rollout(Node& spec) {
        if (undivided_.contains(workload_)) return;
        for (const std::string key : {"maxSurge", "maxUnavailable"}) {
            const auto path = "strategy.rollingUpdate." + key;
            const auto stated = Field(spec).at(path).portion_or("25%");
            if (const auto pods = manifest::whole_number(stated)) {
                put(made_at(spec, path), std::to_string(divider_.count(part(key), *pods, Harder::when_higher)));
            } else if (key == "maxUnavailable") {
                keep_share_unavailable(spec, path, stated);
            }
        }
    }

    // Kubernetes rounds this share down, so a rollout of three pods loses none where one of 300 loses 75.
    void keep_share_unavailable(Node& spec, const std::string& path, const std::string& share) {
        const auto pods = most_.at(workload_);
        const auto lost = manifest::portion(share, pods, manifest::Round::up);
        if (!lost || lost == manifest::portion(share, pods, manifest::Round::down)) return;
        auto rounded = part("maxUnavailable, in percent");
        rounded.production = parse_number(share.substr(0, share.size() - 1));
        rounded.model = std::ceil(100.0 * static_cast<double>(*lost) / static_cast<double>(pods));
        rounded.lean = Lean::against;
        put(made_at(spec, path), fmt::format("{}%", rounded.model));
        divider_.note(std::move(rounded));
    }

    const Scenario& scenario_;
    const std::set<std::string>& servers_;
    Divider& divider_;
    std::string workload_;
    std::map<std::string, std::int64_t> most_;  ///< Each workload's pods in the model.
    std::set<std::string> undivided_;           ///< Those with too few pods in production.
    std::vector<Node> no_items_;
};

}  // namespace

void divide_pods(LoadedScenario& loaded, const std::set<std::string>& servers, Divider& divider) {
    PodDivider pods(loaded.scenario, servers, divider);
    for (const auto step :
         {&PodDivider::divide_autoscaler, &PodDivider::divide_workload, &PodDivider::divide_disruption_budget}) {
        for (auto& object : loaded.manifests) (pods.*step)(object);
    }
}

}  // namespace peakproof::fit
