#include "harness/init/first_scenario.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/audit/budget.hpp"
#include "harness/init/deploy_sections.hpp"
#include "harness/init/http_loads.hpp"
#include "harness/init/kafka_loads.hpp"
#include "harness/init/lab_patches.hpp"
#include "harness/init/loose_hosts.hpp"
#include "harness/init/manifest_params.hpp"
#include "harness/init/missing_stores.hpp"
#include "harness/init/run_namespaces.hpp"
#include "harness/init/task_loads.hpp"
#include "manifests/environment.hpp"
#include "manifests/names.hpp"
#include "manifests/releases.hpp"
#include "model/scenario/objects.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

using Objects = std::vector<yaml::Node>;

bool has_template(const yaml::Node& node) {
    return (node.key == "image" && node.text.contains("{{")) || std::ranges::any_of(node.children, has_template);
}

/// Why a run cannot install the objects. Empty if it can.
std::string obstacle_to_deploy(const Objects& objects, const audit::Model& model) {
    for (const auto& workload : model.workloads) {
        if (manifest::one_of(workload.object->kind, {"Application", "Rollout", "Pooler"}))
            return workload.object->title() + " needs an operator";
    }
    for (const auto& object : objects) {
        const auto& metadata = object["metadata"];
        const auto title = object["kind"].text + " " + metadata["name"].text;
        if (metadata["name"].text.empty() && metadata["generateName"].text.empty()) return "a " + title + "has no name";
        if (has_template(object) ||
            (!metadata["namespace"].text.empty() && !is_namespace_name(metadata["namespace"].text)))
            return title + " is a template that is yet to be filled in";
    }
    for (const auto* secret : model.inventory.of_kind("Secret")) {
        if (!std::ranges::all_of(stored_settings(*secret), [](const auto& one) { return one.value.has_value(); }))
            return secret->title() + " is encrypted, or yet to be filled in";
    }
    return {};
}

audit::Options facts_for(const Scenario& run) {
    return {.name_space = run.name_space.empty() ? "default" : run.name_space};
}

// In a rehearsal Flux or Argo CD would deploy from the real repository, and may push to it.
Objects take_out_gitops(Objects& objects) {
    const bool has_application = std::ranges::any_of(
        objects, [](const yaml::Node& one) { return pod_spec_of(one) != nullptr && !manifest::installs_gitops(one); });
    const auto rest = std::ranges::stable_partition(objects, [&](const yaml::Node& one) {
        return !manifest::is_gitops_resource(one) && !(has_application && manifest::installs_gitops(one));
    });
    auto taken = std::ranges::to<Objects>(std::views::as_rvalue(rest));
    objects.erase(rest.begin(), rest.end());
    return taken;
}

/// Patches the objects so that they run on a lab cluster, and apart from production.
Replacements isolate(const Objects& objects, const audit::Model& model, PatchList& patches) {
    make_missing_stores(objects, model, patches);
    const auto whole = patches.applied_to(objects);
    auto replaced = replace_outside_servers(whole, audit::Model(whole, model.options), patches);
    replace_mentions(objects, replaced, patches);
    return replaced;
}

// The manifests may know the limit of the server that is replaced, as they do for an operator's.
manifest::Count limit_in_production(const ThrowawayServer& server, const audit::Model& model,
                                    const std::vector<audit::Budget>& budgets, const PatchList& patches) {
    const auto is_client = [&](const audit::BudgetRow& row) {
        return server.clients.contains(patches.target(model.workloads[row.workload_index].object->root.node()));
    };
    auto used = budgets |
                std::views::filter([&](const audit::Budget& one) { return std::ranges::any_of(one.rows, is_client); });
    if (std::ranges::distance(used) != 1 || used.front().is_pooler || used.front().rows.front().assumed) return {};
    return used.front().max_connections.value;
}

audit::Options facts_of_rehearsal(const audit::Model& model, const Replacements& replaced, const PatchList& patches,
                                  const DraftOptions& options) {
    auto facts = model.options;
    const auto budgets = audit::work_out_budgets(model);
    for (const auto& server : replaced.servers) {
        if (!is_database(server.kind)) continue;
        auto& database = facts.databases[server.name];
        database.host = server.name;
        database.max_connections =
            options.max_connections ? options.max_connections : limit_in_production(server, model, budgets, patches);
    }
    return facts;
}

const audit::Workload* with_hidden_variables(const audit::Model& model) {
    for (const auto& workload : model.workloads) {
        for (const auto& container : workload.containers) {
            if (!container.unread_env.empty() && workload.facts.pool != 0) return &workload;
        }
    }
    return nullptr;
}

void write_head(Draft& draft, const std::string& obstacle) {
    auto& text = draft.text;
    text.head("# A first rehearsal, drafted from the manifests. Rates and limits are starting points.");
    text.head("name: " + literal_scalar(draft.found.busiest().name() + "-peak"));
    if (!draft.run.name_space.empty()) text.head("namespace: " + literal_scalar(draft.run.name_space));
    if (const auto& others = draft.run.other_namespaces; !others.empty())
        text.head(
            fmt::format("other_namespaces: [{}]", fmt::join(others | std::views::transform(literal_scalar), ", ")));
    write_time_to_start(draft);
    if (!obstacle.empty()) text.head(comment_text("# It cannot be deployed: " + obstacle + "."));
    for (const auto& release : draft.options.unfollowed)
        text.head(std::string(todo_mark) + comment_text("this draft lacks what is deployed by " + release));
    if (!draft.deploys) text.head("# With no `deploy`, a run attaches to what is there: pass --context.");
}

void write_rehearsal(Draft& draft, const std::vector<UsedDatabase>& databases) {
    FaultPlan plan(draft);
    plan_http_faults(draft, plan);
    plan_kafka_faults(draft, plan);
    for (const auto& queue : draft.found.task_queues) plan.restart(*queue.worker);
    if (draft.deploys && !draft.found.entry_points.empty())
        plan.fill_pools(pool_filling(draft, databases, first_peak(draft)));
    write_http_loads(draft, plan);
    write_kafka(draft, plan);
    write_task_queues(draft, plan);
    plan.write();
    write_databases(draft, databases);
    if (!draft.text.has_entries(Draft::Section::checks)) draft.text.line(Draft::Section::checks, "- no_restarts: {{}}");
}

}  // namespace

std::string first_scenario(Objects objects, const DraftOptions& options) {
    const auto params = params_in(objects);
    const auto default_of = [&](const std::string& name) {
        return params.contains(name) && !looks_secret(name) ? params.at(name) : std::nullopt;
    };
    Findings findings;
    for (auto& object : objects) expand_tree(object, default_of, findings);
    findings.throw_if_any();

    const auto gitops = take_out_gitops(objects);
    const auto run = run_namespaces(objects, options);
    PatchList patches(run);
    std::vector<std::string> left_out;
    left_out.reserve(gitops.size());
    for (const auto& object : gitops) left_out.push_back(patches.target(object));
    std::erase_if(objects, [&](const yaml::Node& object) {
        if (patches.is_outside_run(object)) left_out.push_back(patches.target(object));
        return patches.is_outside_run(object);
    });
    const audit::Model model(objects, facts_for(run));
    const auto obstacle = options.deploy.empty() ? options.obstacle : obstacle_to_deploy(objects, model);
    const bool deploys = !options.deploy.empty() && obstacle.empty();
    const auto replaced = deploys ? isolate(objects, model, patches) : Replacements();

    // The rest is drafted from the objects as the run will have them, but for routes that a lab cluster leaves out.
    const auto patched = patches.applied_to(objects);
    const audit::Model rehearsed(patched, facts_of_rehearsal(model, replaced, patches, options));
    const auto found = survey(patched, rehearsed, options.traffic);
    if (options.traffic && found.entry_points.empty())
        throw BadInput("--traffic: the manifests have no Service for HTTP to send these requests to");
    const auto budgets = audit::work_out_budgets(rehearsed);
    Draft draft{options, run, rehearsed, found, replaced, deploys};
    const auto databases = used_databases(draft, budgets);

    write_head(draft, obstacle);
    if (const auto* workload = databases.empty() ? with_hidden_variables(model) : nullptr)
        draft.text.head(
            std::string(todo_mark) +
            comment_text(fmt::format("add `databases` if {} uses one: the manifests do not show all its variables",
                                     workload->name())));
    if (deploys) {
        fit_to_lab(patched, patches);
        auto to_do = replaced.to_do;
        to_do.append_range(hosts_left_outside(patches.applied_to(objects), run));
        to_do.append_range(stores_not_held(rehearsed));
        for (const auto& object : left_out)
            patches.at(PatchReason::lab_cluster, {.object = object}).patch.remove = true;
        write_params(draft, params);
        write_deploy(draft, to_do);
        write_patches(draft.text, patches);
    }
    write_rehearsal(draft, databases);
    return draft.text.text();
}

}  // namespace peakproof
