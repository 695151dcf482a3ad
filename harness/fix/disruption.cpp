// Pods that go together, and load that stays on one.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "harness/fix/remedies.hpp"

namespace peakproof::fixing {
namespace {

constexpr const char* zone_label = "topology.kubernetes.io/zone";
constexpr const char* node_label = "kubernetes.io/hostname";

/// A workload that lost pods. Its counts are production's.
struct Loss {
    const Situation& situation;
    const audit::Workload& manifest;
    std::string name;
    std::int64_t usual = 0;
    std::int64_t lost = 0;
    std::int64_t needed = 0;

    json::value selector() const { return yaml::to_json(manifest.object->spec()["selector"].node()); }

    Option in_a_rollout() const {
        const auto& strategy = manifest.strategy;
        // Its pods may be one at a time for a reason, such as a volume that only one can mount.
        if (!manifest.is("Deployment") && !manifest.is("Application")) return with_spare(1);
        const bool surges =
            strategy.type == "RollingUpdate" && manifest::portion(strategy.max_surge, usual, manifest::Round::up) > 0;
        const auto field = [&](std::vector<std::string> path, const json::value& to) {
            return situation.field(name, patch::Part::workload, std::move(path), to);
        };
        Option option{
            .why = "An old pod then goes only once a new one is Ready. See that two versions can run side by side."};
        if (strategy.type != "RollingUpdate") {
            option.steps = {reading(
                field({"strategy"},
                      {{"type", "RollingUpdate"}, {"rollingUpdate", {{"maxSurge", "25%"}, {"maxUnavailable", 0}}}}),
                strategy.type, "RollingUpdate, with maxUnavailable 0")};
            return option;
        }
        if (!surges)
            option.steps.push_back(
                reading(field({"strategy", "rollingUpdate", "maxSurge"}, "25%"), strategy.max_surge, "25%"));
        if (manifest::portion(strategy.max_unavailable, usual, manifest::Round::down) != 0)
            option.steps.push_back(
                reading(field({"strategy", "rollingUpdate", "maxUnavailable"}, 0), strategy.max_unavailable, "0"));
        return option;
    }

    Option with_spare(std::int64_t spare) const {
        return {situation.at_least(name, needed + spare),
                fmt::format("That leaves {} Ready when {} go.", needed, spare)};
    }

    Option in_an_eviction() const {
        auto option = with_spare(1);
        option.why = "Evictions then take one pod at a time, and wait until its replacement is Ready.";
        if (manifest.disruption_budgets.empty()) {
            const json::value budget{{"apiVersion", "policy/v1"},
                                     {"kind", "PodDisruptionBudget"},
                                     {"metadata", json::object{{"name", manifest.name()}}},
                                     {"spec", {{"maxUnavailable", 1}, {"selector", selector()}}}};
            option.steps.push_back({patch::NewObject{situation.evidence.object_of(name), yaml::from_json(budget, {})},
                                    name + "'s disruption budget", "", "maxUnavailable 1"});
            return option;
        }
        const auto spec = manifest.disruption_budgets.front()->spec();
        const auto field = [&](const char* key, std::int64_t to) {
            return reading(situation.field(name, patch::Part::disruption_budget, {key}, to), spec[key].text(),
                           std::to_string(to));
        };
        if (spec["minAvailable"].given()) {
            if (manifest::portion(spec["minAvailable"].text(), usual, manifest::Round::up) < needed)
                option.steps.push_back(field("minAvailable", needed));
        } else if (spec["maxUnavailable"].text() != "1") {
            option.steps.push_back(field("maxUnavailable", 1));
        }
        return option;
    }

    Option with_its_zone() const {
        const auto zones = std::max<std::int64_t>(2, std::ssize(situation.run.scenario.cluster.zones));
        auto pods = needed + 1;
        while (pods - (pods + zones - 1) / zones < needed) ++pods;
        Option option{situation.at_least(name, pods),
                      fmt::format("Spread over {} zones, {} pods leave {} when one is lost.", zones,
                                  std::max(pods, usual), needed)};
        for (const char* label : {zone_label, node_label}) {
            if (manifest.pod["nodeSelector"][label].given())
                option.steps.push_back(situation.field(name, patch::Part::pod, {"nodeSelector", label}, nullptr));
        }
        json::array constraints;
        for (const auto& each : manifest.pod["topologySpreadConstraints"].items()) {
            if (each["topologyKey"].text() != zone_label)
                constraints.push_back(yaml::to_json(each.node()));
            else if (each["whenUnsatisfiable"].text() == "DoNotSchedule" && each["maxSkew"].text() == "1")
                return option;
        }
        // With Honor, a zone whose nodes are down does not hold back the pods that must move.
        constraints.push_back({{"maxSkew", 1},
                               {"topologyKey", zone_label},
                               {"whenUnsatisfiable", "DoNotSchedule"},
                               {"nodeTaintsPolicy", "Honor"},
                               {"labelSelector", selector()}});
        option.steps.push_back(
            reading(situation.field(name, patch::Part::pod, {"topologySpreadConstraints"}, constraints), "",
                    "an even spread over zones"));
        return option;
    }
};

}  // namespace

Options bear_the_loss(Situation& situation, const CheckResult& failure) {
    if (!failure.fixes.empty() && failure.fixes.front().setting == Setting::readiness_probe)
        return steadier_readiness(situation, failure);
    const auto* pods = std::get_if<LostPods>(&failure.exhibit);
    const auto* manifest = pods != nullptr ? situation.manifest_of(pods->workload) : nullptr;
    const auto* fault = situation.fault_behind(failure);
    if (manifest == nullptr || fault == nullptr) return {};
    const auto usual = situation.at_full_size(pods->usual);
    const Loss loss{situation,
                    *manifest,
                    pods->workload,
                    usual,
                    situation.at_full_size(pods->usual - pods->lowest),
                    pods->needed ? situation.at_full_size(*pods->needed) : std::max<std::int64_t>(1, usual - 1)};
    const auto option = [&] {
        if (fault->type == "rolling_deploy") return loss.in_a_rollout();
        if (fault->type == "lose_zone") return loss.with_its_zone();
        if (fault->type == "evict_pods" || fault->type == "drain_node") return loss.in_an_eviction();
        return fault->type == "kill_pods" ? loss.with_spare(loss.lost) : Option();
    }();
    return option.steps.empty() ? Options() : Options{option};
}

Options drop_affinity(Situation& situation, const CheckResult& failure) {
    const auto* manifest = situation.manifest_of(situation.workload_in(failure));
    if (manifest == nullptr) return {};
    Option option{
        .why = "Behind a proxy, all requests come from one address. See that no pod keeps a session in its own memory.",
        .other_way = "keep sessions together by a cookie, at the Ingress"};
    for (const auto* service : manifest->services) {
        if (service->spec()["sessionAffinity"].text() != "ClientIP") continue;
        const auto object = situation.reference_to(*service);
        const auto field = [&](const char* key, const json::value& to) {
            return Step{patch::NewField{object, {}, patch::Part::object, {key}, yaml::from_json(to, {})},
                        fmt::format("the Service {}'s {}", object.name, key)};
        };
        option.steps.push_back(reading(field("sessionAffinity", "None"), "ClientIP", "None"));
        if (service->spec()["sessionAffinityConfig"].given())
            option.steps.push_back(field("sessionAffinityConfig", nullptr));
    }
    return option.steps.empty() ? Options() : Options{option};
}

}  // namespace peakproof::fixing
