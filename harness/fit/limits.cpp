#include "harness/fit/limits.hpp"

#include <cmath>
#include <ranges>
#include <regex>

#include <fmt/ranges.h>

#include "checks/audit/audit.hpp"
#include "checks/audit/consumers.hpp"
#include "harness/fit/editing.hpp"
#include "harness/fit/footprint.hpp"
#include "harness/scenario/scenario_facts.hpp"
#include "manifests/names.hpp"
#include "support/quantity.hpp"

namespace peakproof::fit {
namespace {

using yaml::Node;

void for_each_node(Node& node, const std::function<void(Node&)>& visit) {
    visit(node);
    for (auto& child : node.children) for_each_node(child, visit);
}

void note_undivided(Divider& divider, std::string what, manifest::Count production = {}) {
    const auto figure = static_cast<double>(production.value_or(0));
    divider.note({.what = std::move(what), .production = figure, .model = figure, .lean = Lean::in_favour});
}

std::vector<audit::Budget> budgets_of(const LoadedScenario& loaded) {
    auto options = audit_options(loaded);
    options.name_space = loaded.target.name_space;
    return audit::audit_objects(loaded.manifests, options).budgets;
}

// An application's pool may be called max_connections too, so only the place that the audit read is changed.
void replace_limit(std::vector<Node>& manifests, const audit::Figure& limit, std::int64_t model) {
    const auto before = std::to_string(limit.value.value());
    const std::regex assignment(R"((max.connections\W{1,4}))" + before + R"(\b)", std::regex::icase);
    const auto replace_in = [&](Node& node) {
        node.text = node.text == before ? std::to_string(model)
                                        : std::regex_replace(node.text, assignment, fmt::format("$01{}", model));
    };
    for (auto& object : manifests) {
        for_each_node(object, [&](Node& node) {
            const auto below = limit.where.line - node.where.line;
            const bool is_there = node.where.file && limit.where.file && *node.where.file == *limit.where.file;
            // A variable's value follows its name, and a file's line lies inside its text.
            if (!is_there || below < -1 || below > std::ranges::count(node.text, '\n')) return;
            replace_in(node);
            // An argument has its container's place.
            for (const auto* key : {"command", "args"}) {
                if (node[key]) for_each_node(*node.find(key), replace_in);
            }
        });
    }
}

// A scenario's own `reserved` holds the server's, and is divided.
std::int64_t reserve_in(const audit::Budget& budget, const Scenario& scenario) {
    const auto database = scenario.databases.find(budget.name);
    return database != scenario.databases.end() && database->second.reserved ? 0 : budget.reserved.value.value_or(0);
}

void divide_connections(LoadedScenario& loaded, const LoadedScenario& production, Divider& divider) {
    auto unchecked = std::views::keys(loaded.scenario.databases) | std::ranges::to<std::set>();
    for (const auto& budget : budgets_of(production)) {
        const auto what = fmt::format("{}'s limit on connections", budget.name);
        const auto& limit = budget.max_connections;
        const auto throwaway = loaded.scenario.databases.contains(budget.name)
                                   ? loaded.scenario.databases.at(budget.name).throwaway
                                   : std::nullopt;
        const bool is_watched = unchecked.erase(budget.name) > 0;
        for (const auto& user : budget.users)
            note_undivided(divider, fmt::format("{}'s limit for one user", budget.name), user.limit.value);
        // No check passes against a limit that is unknown, at any size.
        if ((throwaway && !throwaway->max_connections) || (budget.rows.empty() && !is_watched)) continue;
        if (limit.value && !budget.is_pooler) {
            auto trial = divider;
            const auto model = trial.shared(what, *limit.value, reserve_in(budget, production.scenario));
            replace_limit(loaded.manifests, limit, model);
            const auto has_taken = [&](const audit::Budget& now) {
                return now.name == budget.name && now.max_connections.value == model;
            };
            if (std::ranges::any_of(budgets_of(loaded), has_taken)) {
                divider = std::move(trial);
                continue;
            }
        }
        note_undivided(divider, what, limit.value);
    }
    for (const auto& name : unchecked) note_undivided(divider, fmt::format("{}'s limit on connections", name));
}

/// Replaces each number of partitions that the manifests state.
void change_partitions(std::vector<Node>& manifests,
                       const std::function<std::int64_t(const std::string& topic, std::int64_t)>& change) {
    const auto changed = [&](const std::string& topic, const std::string& text) {
        const auto partitions = manifest::whole_number(text);
        if (!partitions) return text;
        return std::to_string(change(topic, *partitions));
    };
    const auto change_variable = [&](Node& variable) {
        const auto name = variable["name"].text;
        if (!variable["value"]) return;
        auto& value = variable.find("value")->text;
        if (manifest::one_of(name, {"KAFKA_NUM_PARTITIONS", "KAFKA_CFG_NUM_PARTITIONS"})) {
            value = changed(any_new_topic, value);
        } else if (name == "KAFKA_CREATE_TOPICS") {
            auto entries = split(value, ',');
            for (auto& entry : entries) {
                auto fields = split(entry, ':');  // TOPIC:PARTITIONS, and perhaps more.
                if (fields.size() > 1) fields[1] = changed(std::string(trim(fields[0])), fields[1]);
                entry = fmt::to_string(fmt::join(fields, ":"));
            }
            value = fmt::to_string(fmt::join(entries, ","));
        }
    };
    for (auto& object : manifests) {
        for_each_node(object, change_variable);
        const auto& spec = object["spec"];
        if (object["kind"].text != "KafkaTopic" || !spec["partitions"]) continue;
        const auto topic = spec["topicName"] ? spec["topicName"].text : object["metadata"]["name"].text;
        put(made_at(object, "spec.partitions"), changed(topic, spec["partitions"].text));
    }
}

/// How many times its even share the consumer with the most partitions has.
double unevenness(double partitions, double pods) {
    return std::ceil(partitions / pods) * pods / partitions;
}

struct DividedConsumer {
    std::string topic;
    ScaleModel::Part pods;
};

std::vector<DividedConsumer> divided_consumers(const LoadedScenario& production, const Divider& divider) {
    auto options = audit_options(production);
    options.name_space = production.target.name_space;
    const audit::Model objects(production.manifests, options);
    std::vector<DividedConsumer> consumers;
    for (const auto& workload : objects.workloads) {
        const auto consumer = audit::consumer_in(workload);
        const auto* pods =
            divider.pods_of(name_in_run(production.scenario, workload.object->name_space, workload.name()));
        if (consumer && pods != nullptr && pods->model > 0) consumers.push_back({consumer->topic, *pods});
    }
    return consumers;
}

// 100 partitions leave some of 80 consumers two each, which two partitions for two consumers do not show.
void note_evened_consumers(const std::vector<DividedConsumer>& consumers, const std::string& topic,
                           std::int64_t production, std::int64_t model, Divider& divider) {
    constexpr double slight = 1.05;
    for (const auto& [consumed, pods] : consumers) {
        if (consumed != topic && topic != any_new_topic) continue;
        const double real = unevenness(static_cast<double>(production), pods.production);
        const double seen =
            unevenness(static_cast<double>(model), pods.model) * pods.production / (pods.model * divider.divisor());
        if (real > slight * seen)
            divider.note(
                {.what = fmt::format("the load on {}'s busiest consumer, in percent of an even share", pods.workload),
                 .workload = pods.workload,
                 .production = std::round(100 * real),
                 .model = std::round(100 * seen),
                 .lean = Lean::in_favour});
    }
}

void divide_partitions(LoadedScenario& loaded, const LoadedScenario& production, Divider& divider) {
    const auto consumers = divided_consumers(production, divider);
    std::set<std::string> topics;
    change_partitions(loaded.manifests, [&](const std::string& topic, std::int64_t partitions) {
        topics.insert(topic);
        const auto few =
            divider.count({"the partitions of " + topic, "", Setting::partitions}, partitions, Harder::when_lower);
        if (few > 0) note_evened_consumers(consumers, topic, partitions, few, divider);
        return few;
    });
    for (const auto& topic : std::views::values(loaded.scenario.needs.lags)) {
        if (!topics.contains(any_new_topic) && topics.insert(topic).second)
            note_undivided(divider, fmt::format("the partitions of {}", topic));
    }
}

// Redis writes 1k for 1,000 bytes, and 1kb for 1,024.
manifest::Count redis_bytes(const std::string& size) {
    const auto digits = std::min(size.size(), size.find_first_not_of("0123456789"));
    const auto unit = manifest::lower(size.substr(digits));
    const auto power = unit.empty() ? 0 : std::string_view("kmg").find(unit.front()) + 1;
    return manifest::times(manifest::whole_number(size.substr(0, digits)),
                           std::llround(std::pow(unit.ends_with('b') ? 1024 : 1000, power)));
}

void divide_redis_memory(LoadedScenario& loaded, Divider& divider) {
    auto undivided = std::views::keys(loaded.scenario.redis) | std::ranges::to<std::set>();
    for (auto& object : loaded.manifests) {
        const auto name = name_in_run(loaded.scenario, object);
        for_each_node(object, [&](Node& list) {
            for (auto&& [flag, size] : std::views::pairwise(list.children)) {
                const auto bytes = flag.text == "--maxmemory" ? redis_bytes(size.text) : std::nullopt;
                if (!bytes) continue;
                size.text = std::to_string(
                    divider.count({name + "'s maxmemory", "", Setting::maxmemory}, *bytes, Harder::when_lower));
                size.quoted = true;
                undivided.erase(name);
            }
        });
    }
    for (const auto& name : undivided) note_undivided(divider, name + "'s maxmemory");
}

// Servers and peakproof's own pods do not shrink, so it is the room that the peak leaves in a quota that is divided.
void divide_quotas(LoadedScenario& loaded, const LoadedScenario& production, Divider& divider) {
    for (auto& object : loaded.manifests) {
        if (object["kind"].text != "ResourceQuota" || !object["spec"]["hard"]) continue;
        auto before = footprint_of(production, loaded.namespace_of(object)).at_peak;
        auto after = footprint_of(loaded, loaded.namespace_of(object)).at_peak;
        auto own = own_pods_of(loaded.scenario);
        for (auto& limit : made_at(object, "spec.hard").children) {
            const auto resource = limit.key == "count/pods"                        ? "pods"
                                  : manifest::one_of(limit.key, {"cpu", "memory"}) ? "requests." + limit.key
                                                                                   : limit.key;
            const auto hard = parse_quantity(limit.text);
            if (!hard || !before.contains(resource)) continue;
            const double room = (*hard - before.at(resource)) / divider.divisor();
            const double step = resource.ends_with("cpu") ? 1000 : 1;
            // A quota that is short in production is as short here, and then has no room for our pods either.
            const double model = std::floor(std::max(0.0, after.at(resource) + room + own[resource]) * step) / step;
            divider.note({.what = fmt::format("the quota {}'s {}", name_in_run(loaded.scenario, object), limit.key),
                          .production = *hard,
                          .model = model});
            put(limit, fmt::format("{:.3f}", model));
            limit.quoted = true;
        }
    }
}

}  // namespace

std::map<std::string, std::int64_t> stated_partitions(std::vector<Node> manifests) {
    std::map<std::string, std::int64_t> found;
    change_partitions(manifests,
                      [&](const std::string& topic, std::int64_t partitions) { return found[topic] = partitions; });
    return found;
}

std::int64_t servers_reserve(const LoadedScenario& loaded, const std::string& database) {
    const auto budgets = budgets_of(loaded);
    const auto budget = std::ranges::find(budgets, database, &audit::Budget::name);
    return budget == budgets.end() ? 0 : reserve_in(*budget, loaded.scenario);
}

void divide_limits(LoadedScenario& loaded, const LoadedScenario& production, Divider& divider) {
    divide_connections(loaded, production, divider);
    divide_partitions(loaded, production, divider);
    divide_redis_memory(loaded, divider);
    divide_quotas(loaded, production, divider);
}

}  // namespace peakproof::fit
