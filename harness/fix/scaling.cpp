// Autoscalers that cannot act, act late, or do not settle.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "harness/fix/remedies.hpp"
#include "model/scenario/namespaces.hpp"
#include "support/quantity.hpp"
#include "support/text.hpp"

namespace peakproof::fixing {
namespace {

const audit::Workload* scaled_in(const Situation& situation, const CheckResult& failure) {
    const auto* climb = std::get_if<ScaleUp>(&failure.exhibit);
    return climb != nullptr ? situation.manifest_of(climb->workload) : nullptr;
}

struct Use {
    double cores = 0;
    double bytes = 0;
};

/// A container's mean CPU and highest memory, while its pods served.
std::optional<Use> use_of(Situation& situation, const std::string& workload, const std::string& container) {
    Duration over{};
    Duration cpu{};
    std::int64_t bytes = 0;
    for (const auto& life : situation.evidence.containers().value_or(std::vector<ContainerLife>())) {
        if (life.start->workload != workload || life.start->name != container) continue;
        for (const auto& [at, used] : life.readings) {
            if (!life.pod->serving().contains(at)) continue;
            over += used->over;
            cpu += used->cpu;
            bytes = std::max(bytes, used->working_set);
        }
    }
    return over > 0s ? std::optional(Use{to_seconds(cpu) / to_seconds(over), static_cast<double>(bytes)})
                     : std::nullopt;
}

/// What one more pod counts under a key of a quota, such as "requests.cpu".
std::optional<double> counted_by_quota(const audit::Workload& workload, const std::string& key) {
    if (key == "pods" || key == "count/pods") return 1;
    double total = 0;
    for (const auto& container : workload.containers)
        total += parse_quantity(container.resource(key.contains('.') ? key : "requests." + key)).value_or(0);
    return total > 0 ? std::optional(total) : std::nullopt;
}

/// The API server says "exceeded quota: NAME, requested: …, used: …, limited: KEY=AMOUNT,KEY=AMOUNT".
bool was_exceeded(const Situation& situation, const std::string& quota, const std::string& key) {
    return std::ranges::any_of(situation.evidence.cluster_events(), [&](const ClusterEvent& event) {
        const auto limited = event.message.rfind("limited:");
        if (!event.message.contains("exceeded quota: " + quota + ",") || limited == std::string::npos) return false;
        const auto limits = event.message.substr(limited);
        return limits.contains(" " + key + "=") || limits.contains("," + key + "=");
    });
}

std::string quota_quantity(const std::string& key, double amount) {
    if (key.ends_with("pods")) return std::to_string(std::llround(amount));
    return key.ends_with("cpu") ? cpu_quantity(amount) : memory_quantity(amount);
}

}  // namespace

Options unblock_autoscaler(Situation& situation, const CheckResult& failure) {
    const auto* manifest = scaled_in(situation, failure);
    if (manifest == nullptr || manifest->autoscalers.empty()) return {};
    const auto& workload = std::get<ScaleUp>(failure.exhibit).workload;
    Option option{.why =
                      "An autoscaler needs a request in every container to work out a utilization. This is what the "
                      "container used, with some to spare."};
    for (const auto& metric : manifest->autoscalers.front()->metrics) {
        for (const auto& container : manifest->containers) {
            const bool is_read =
                metric.is_resource() && (metric.container.empty() || metric.container == container.name);
            if (!is_read || !container.resource("requests." + metric.name).empty() ||
                !container.resource("limits." + metric.name).empty())
                continue;
            const auto use = use_of(situation, workload, container.name);
            if (!use) return {};
            option.steps.push_back(
                metric.name == "cpu"
                    ? situation.step(workload, Setting::cpu_request,
                                     cpu_quantity(use->cores / diagnosis::comfortable_use), container.name)
                    : situation.step(workload, Setting::memory_request,
                                     memory_quantity(use->bytes / diagnosis::comfortable_use), container.name));
        }
    }
    return option.steps.empty() ? Options() : Options{option};
}

Options keep_one_autoscaler(Situation& situation, const CheckResult& failure) {
    const auto* manifest = situation.manifest_of(situation.workload_in(failure));
    if (manifest == nullptr || manifest->autoscalers.size() != 2) return {};
    Options options;
    for (const auto* autoscaler : manifest->autoscalers) {
        const auto& object = *autoscaler->object;
        if (object.kind == "Application") continue;
        const Option option{
            {{patch::DropObject{situation.reference_to(object)}, "the " + object.title()}},
            "The other autoscaler then acts alone. See that it has every metric that you want to scale on."};
        // KEDA can do all that a plain HPA can.
        options.insert(object.kind == "ScaledObject" ? options.end() : options.begin(), option);
    }
    return options;
}

Options larger_quota(Situation& situation, const CheckResult& failure) {
    const auto* manifest = scaled_in(situation, failure);
    if (manifest == nullptr || !manifest->pods().surge) return {};
    const auto& workload = std::get<ScaleUp>(failure.exhibit).workload;
    const auto ready = situation.evidence.ready(workload);
    if (!ready) return {};
    const auto had = situation.at_full_size(std::llround(ready->highest(situation.evidence.timeline()).value));
    const auto more = *manifest->pods().surge - had;
    Option option{
        .why = fmt::format("That is room for {} at its maximum with a rollout's surge, which is {}. Whoever owns the "
                           "quota must agree.",
                           workload, counted(*manifest->pods().surge, "pod")),
        .other_way = fmt::format("hold {} to the {} that fit, if those carry the peak", workload, counted(had, "pod"))};
    for (const auto& quota : situation.objects) {
        const auto& name = quota["metadata"]["name"].text;
        if (quota["kind"].text != "ResourceQuota") continue;
        for (const auto& hard : quota["spec"]["hard"].children) {
            const auto now = parse_quantity(hard.text);
            const auto each = counted_by_quota(*manifest, hard.key);
            if (more <= 0 || !now || !each || !was_exceeded(situation, name, hard.key)) continue;
            const auto to = quota_quantity(hard.key, *now + static_cast<double>(more) * *each);
            const ObjectRef object{"ResourceQuota", manifest->object->name_space,
                                   name_in_run(situation.run.scenario, quota)};
            option.steps.push_back(
                {patch::NewField{
                     object, {}, patch::Part::object, {"hard", hard.key}, yaml::from_json(json::string(to), {})},
                 fmt::format("the quota {}'s {}", name, hard.key), hard.text, to});
        }
    }
    return option.steps.empty() ? Options() : Options{option};
}

Options usual_scale_up(Situation& situation, const std::string& workload) {
    const auto* manifest = situation.manifest_of(workload);
    if (manifest == nullptr || manifest->autoscalers.empty()) return {};
    const auto up = manifest->autoscalers.front()->behavior["scaleUp"];
    const auto field = [&](const char* key, const json::value& to) {
        return situation.field(workload, patch::Part::autoscaler, {"behavior", "scaleUp", key}, to);
    };
    Option option{.why = "That is Kubernetes' own behaviour, which acts at once and may double the pods every 15 s."};
    if (const auto window = up["stabilizationWindowSeconds"]; window.count_or(0) > 0)
        option.steps.push_back(reading(field("stabilizationWindowSeconds", 0), window.text(), "0"));
    const auto is_as_quick = [](const manifest::Field& policy) {
        constexpr std::int64_t usual_period = 15;
        return policy["periodSeconds"].count_or(0) <= usual_period &&
               policy["value"].count_or(0) >= (policy["type"].text() == "Pods" ? 4 : 100);
    };
    if (up["policies"].given() && std::ranges::none_of(up["policies"].items(), is_as_quick))
        option.steps.push_back(field("policies", nullptr));
    if (const auto select = up["selectPolicy"]; select.given() && select.text() != "Max")
        option.steps.push_back(field("selectPolicy", nullptr));
    return option.steps.empty() ? Options() : Options{option};
}

Options scale_sooner(Situation& situation, const CheckResult& failure) {
    const auto* climb = std::get_if<ScaleUp>(&failure.exhibit);
    if (climb == nullptr) return {};
    auto options = usual_scale_up(situation, climb->workload);
    const auto took = climb->ready.value_or(situation.evidence.timeline().to) - climb->load_rose;
    for (auto& earlier : earlier_readiness(situation, climb->workload, took)) {
        if (options.empty())
            options.push_back(std::move(earlier));
        else
            options.front().steps.append_range(earlier.steps);
    }
    if (auto steps = situation.at_least(climb->workload, situation.at_full_size((climb->pods + 1) / 2)); !steps.empty())
        options.push_back({std::move(steps), "From there the autoscaler reaches the peak's pods in one step.",
                           "shorten the pods' start-up"});
    return options;
}

Options lower_target(Situation& situation, const CheckResult& failure) {
    if (auto options = as_advised(situation, failure); !options.empty()) return options;
    const auto* manifest = scaled_in(situation, failure);
    if (manifest == nullptr || manifest->autoscalers.empty() || manifest->autoscalers.front()->metrics.size() != 1)
        return {};
    const auto& climb = std::get<ScaleUp>(failure.exhibit);
    if (auto options = usual_scale_up(situation, climb.workload); climb.metric_showed && !options.empty())
        return options;
    double at_rest = 0;
    double highest = 0;
    std::int64_t pods = 0;
    for (const auto* state : situation.workloads.at(climb.workload).autoscaler) {
        const double current = state->metrics.empty() ? 0 : state->metrics.front().current.value_or(0);
        if (state->at <= climb.load_rose) at_rest = current;
        highest = std::max(highest, current);
        pods = std::max(pods, state->desired);
    }
    const double share =
        std::min(diagnosis::comfortable_use, static_cast<double>(pods) / static_cast<double>(climb.pods));
    const std::int64_t target = std::llround(std::floor(highest * share));
    // A metric that the load does not move is the wrong one, at any target.
    if (static_cast<double>(target) <= at_rest || target == 0) return {};
    return {
        {{situation.step(climb.workload, Setting::autoscaler_target, target)},
         fmt::format("The peak takes the metric to {:g}, and the autoscaler acts at 10% above its target.", highest),
         "scale on a metric that this load moves more"}};
}

Options longer_window(Situation& situation, const CheckResult& failure) {
    const auto workload = situation.workload_in(failure);
    const auto desired = situation.evidence.desired(workload);
    if (!desired || !failure.fixes.front().from) return {};
    auto steps = situation.evidence.steps(workload, *desired);
    std::erase_if(steps, [](const ScalingStep& step) { return step.to < step.from; });
    if (steps.empty()) return {};
    const auto now = std::get<Duration>(*failure.fixes.front().from);
    const Duration flapped =
        std::chrono::ceil<std::chrono::duration<std::int64_t, std::deca>>(steps.back().at - steps.front().at);
    auto fix = failure.fixes.front();
    fix.to = std::max(std::min(flapped, AutoscalerTimings().scale_down_window), 2 * now);
    return {{{situation.step(fix)},
             "The autoscaler then keeps its pods through the dips that it scaled down in.",
             "for Kafka consumers, use cooperative assignment, so that a step does not pause them all"}};
}

}  // namespace peakproof::fixing
