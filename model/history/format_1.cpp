#include "model/history/format_1.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <utility>

#include "model/history/events.hpp"

namespace peakproof::format_1 {
namespace {

using Halves = std::pair<std::string, std::string>;

Halves cut_at(std::string_view text, std::size_t slash) {
    if (slash == std::string_view::npos) return {std::string(text), ""};
    return {std::string(text.substr(0, slash)), std::string(text.substr(slash + 1))};
}

Halves first_and_rest(std::string_view text) {
    return cut_at(text, text.find('/'));
}

ObjectRef server_of_gauge(const std::string& server, const std::string& query, const StoredScenario& scenario) {
    const auto listed = [&](std::string_view section) {
        const auto* names = value_at(scenario.resolved, section).if_object();
        return names != nullptr && names->contains(server);
    };
    // A database and a Redis may share a name. SQL has a space in it, and the key of a list seldom does.
    if (listed("/redis") && !(listed("/databases") && query.contains(' '))) return ObjectRef::redis(server);
    return listed("/databases") ? ObjectRef::database(server) : ObjectRef::prometheus(server);
}

SourceId source_of_gap(const std::string& name) {
    constexpr std::string_view watch = "the watch on ";
    return name.starts_with(watch) ? SourceId::watch(name.substr(watch.size())) : SourceId::recorder(name);
}

void migrate_metrics(json::object& autoscaler) {
    auto* metrics = autoscaler.if_contains("metrics");
    if (metrics == nullptr) return;
    for (auto& metric : metrics->as_array())
        metric.as_object()["kind"] = name_of(metric_kind(text_at(metric, "/name")));
}

}  // namespace

SourceId source_named(std::string_view name, const StoredScenario& scenario) {
    const auto [kind, rest] = first_and_rest(name);
    const auto [first, query] = first_and_rest(rest);
    if (kind == "host") return SourceId::host();
    if (kind == "postgres") return SourceId::postgres(rest);
    if (kind == "canary") return SourceId::canary(rest);
    if (kind == "log") return SourceId::server_log(rest);
    if (kind == "transactions") return SourceId::transactions(rest);
    if (kind == "pooler") return SourceId::pooler(rest);
    if (kind == "pods") return SourceId::pod_samples(rest);
    if (kind == "redis") return SourceId::redis(rest);
    if (kind == "count") return SourceId::count(first, query);
    if (kind == "keys") return SourceId::keys(first, query);
    if (kind == "gauge") return SourceId::gauge(server_of_gauge(first, query, scenario), query);
    if (kind == "lag") {
        // A group's name may hold a slash, and a topic's may not.
        const auto [group, topic] = cut_at(rest, rest.rfind('/'));
        return SourceId::lag(group, topic);
    }
    if (kind != "output") throw std::runtime_error("no observer was ever named '" + std::string(name) + "'");
    const auto [server, place] = first_and_rest(query);
    return SourceId::output(first, server == "topic" ? ObjectRef::kafka() : ObjectRef::database(server), place);
}

void migrate(json::value& record, const StoredScenario& scenario) {
    static constexpr auto naming_fields = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"coverage", "observer"}, {"watched_keys", "observer"}, {"gauge", "gauge"}, {"reconciled", "output"}});
    const std::string_view type = record.at("type").as_string();
    auto& data = record.at("data").as_object();
    const auto text = [&](std::string_view field) { return text_at(data[field], ""); };
    for (const auto& [event, field] : naming_fields) {
        if (type == event) data[field] = to_json(source_named(text(field), scenario));
    }
    if (type == "gap") data["of"] = to_json(source_of_gap(text("of")));
    if (type == "autoscaler") migrate_metrics(data);
    if (type == "planned_outage") {
        const auto name = text("database");
        data["server"] = to_json(name == "the brokers" ? ObjectRef::kafka() : ObjectRef::database(name));
    }
}

}  // namespace peakproof::format_1
