#include <algorithm>
#include <array>

#include "checks/audit/rules.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

bool is_zone_key(const Field& key) {
    return key.text().ends_with("/zone");
}

// nais writes its own disruption budget and spread.
bool serves_from_several_pods(const Workload& workload, std::int64_t least) {
    return workload.takes_traffic() && workload.pod.given() && !workload.is("DaemonSet") &&
           workload.min_replicas >= least;
}

void budget_selects_nothing(const Subject& subject, Reporter& reporter) {
    // A budget that selects nothing matters only where it may have been meant for a workload that has none.
    const auto is_covered = [](const Workload& one) {
        return !one.disruption_budgets.empty() || one.is("Job") || one.is("CronJob");
    };
    if (has_unread_pods(subject.model) || std::ranges::all_of(subject.model.workloads, is_covered)) return;
    for (const auto* budget : subject.model.inventory.of_kind("PodDisruptionBudget")) {
        const auto selector = budget->spec()["selector"];
        if (!subject.model.selected.at(budget).empty() || selector.unknown() || selector["matchLabels"].unknown() ||
            std::ranges::any_of(selector["matchLabels"].items(), &Field::unknown))
            continue;
        reporter.add_shared(*budget, {.before = "No pod in these manifests is selected, or protected, by ",
                                      .fix = "Make the selector match the labels of the workload's pod template."});
    }
}

void budget_blocks_drains(const Subject& subject, Reporter& reporter) {
    for (const auto* budget : subject.model.inventory.of_kind("PodDisruptionBudget")) {
        const auto& workloads = subject.model.selected.at(budget);
        Count pods = 0;
        for (const auto* workload : workloads) pods = plus(pods, larger(workload->min_replicas, 1));
        const auto most_down = budget->spec()["maxUnavailable"];
        const auto limit = most_down.given() ? most_down : budget->spec()["minAvailable"];
        const auto count = portion(limit.portion_or(""), pods, Round::up);
        if (pods.value_or(0) == 0 || !(most_down.given() ? count == 0 : count >= pods)) continue;
        reporter.add_shared(
            *budget,
            {.before = "No eviction is allowed by ",
             .detail = fmt::format("{}: {}, with {} running", limit.key(), limit.text(), counted(*pods, "pod")),
             .after = ". A node drain or upgrade hangs until it times out.",
             .fix = "Use maxUnavailable: 1, or keep one more replica."},
            workloads.front(), limit.where());
    }
}

void overlapping_budgets(const Workload& workload, Reporter& reporter) {
    const auto& budgets = workload.disruption_budgets;
    if (budgets.size() < 2) return;
    reporter.add(budgets[1], &workload, budgets[1]->root.where(),
                 fmt::format("{} and {} both select the pods of {}. The API refuses to evict such a pod at all.",
                             budgets[0]->title(), budgets[1]->title(), workload.name()),
                 "Narrow the selectors, so that each pod has one budget.");
}

// A team that guards one of its applications has most likely overlooked the next. A data store's guards are its
// chart's.
template <bool (*IsGuarded)(const Workload&), void (*Check)(const Workload&, Reporter&)>
void where_others_are_guarded(const Subject& subject, Reporter& reporter) {
    const auto sets_example = [](const Workload& one) { return !one.is_data_store() && IsGuarded(one); };
    if (subject.model.options.all_notes || std::ranges::any_of(subject.model.workloads, sets_example))
        each_workload<Check>(subject, reporter);
}

bool has_disruption_budget(const Workload& workload) {
    return !workload.disruption_budgets.empty();
}

void no_disruption_budget(const Workload& workload, Reporter& reporter) {
    if (!serves_from_several_pods(workload, 2) || !workload.disruption_budgets.empty()) return;
    reporter.add_shared(workload, workload.object->root.where(),
                        {.before = "No PodDisruptionBudget here covers ",
                         .after = ", so draining nodes can evict all of a workload's pods at once.",
                         .fix = "Add one with maxUnavailable: 1."});
}

Field only_zone(const Field& pod) {
    for (const auto& label : pod["nodeSelector"].items()) {
        if (label.key().ends_with("/zone")) return label;
    }
    const auto terms =
        pod.at("affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms").items();
    if (terms.size() != 1) return {};
    for (const auto& test : terms[0]["matchExpressions"].items()) {
        const auto values = test["values"].items();
        if (is_zone_key(test["key"]) && test["operator"].text() == "In" && values.size() == 1) return values[0];
    }
    return {};
}

void one_zone(const Workload& workload, Reporter& reporter) {
    const auto zone = only_zone(workload.pod);
    if (!serves_from_several_pods(workload, 2) || !zone.given()) return;
    reporter.add_shared(
        workload, zone.where(),
        {.before = fmt::format("The failure of {} is an outage, as that zone must hold every pod of ", zone.text()),
         .fix = "Allow several zones, and spread over topology.kubernetes.io/zone."});
}

bool mentions_zones(const Field& field) {
    if (field.unknown() || !field.text().empty()) return field.unknown() || is_zone_key(field);
    return std::ranges::any_of(field.items(), mentions_zones);
}

bool is_spread(const Workload& workload) {
    return mentions_zones(workload.pod["topologySpreadConstraints"]) ||
           mentions_zones(workload.pod.at("affinity.podAntiAffinity"));
}

void no_zone_spread(const Workload& workload, Reporter& reporter) {
    const auto& pod = workload.pod;
    if (!serves_from_several_pods(workload, 3) || workload.is_data_store() || only_zone(pod).given() ||
        is_spread(workload))
        return;
    reporter.add_shared(workload, pod.where(),
                        {.before = "Nothing holds the pods of ",
                         .after = " to an even spread over zones, so one zone's failure may take most of them.",
                         .fix = "Add a topologySpreadConstraint on topology.kubernetes.io/zone."});
}

}  // namespace

std::span<const Rule> disruption_rules() {
    static constexpr auto rules = std::to_array<Rule>({
        {"pdb-selects-nothing", Severity::warning, budget_selects_nothing, "A disruption budget selects no pod."},
        {"pdb-blocks-drains", Severity::warning, budget_blocks_drains,
         "A disruption budget allows no eviction at minimum replicas."},
        {"pdb-overlap", Severity::warning, each_workload<overlapping_budgets>, "Two disruption budgets share pods."},
        {"no-pdb", Severity::note, where_others_are_guarded<has_disruption_budget, no_disruption_budget>,
         "Two or more pods behind a Service have no disruption budget."},
        {"one-zone", Severity::warning, each_workload<one_zone>, "Pods behind a Service are pinned to one zone."},
        {"no-zone-spread", Severity::note, where_others_are_guarded<is_spread, no_zone_spread>,
         "Three or more pods behind a Service are not spread over zones."},
    });
    return rules;
}

}  // namespace peakproof::audit
