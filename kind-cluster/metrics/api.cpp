#include "kind-cluster/metrics/api.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "clients/lag_reader.hpp"
#include "harness/kube/client.hpp"
#include "kind-cluster/metrics/scaler.hpp"
#include "support/text.hpp"

namespace peakproof::metrics {
namespace {

using kube::ApiError;

constexpr std::string_view resource_api = "metrics.k8s.io/v1beta1";
constexpr std::string_view external_api = "external.metrics.k8s.io/v1beta1";
constexpr std::string_view custom_api = "custom.metrics.k8s.io/v1beta2";
constexpr std::string_view lag_messages = "kafka_consumergroup_group_lag";
constexpr std::string_view lag_seconds = "kafka_consumergroup_group_max_lag_seconds";

/// /apis/API[/namespaces/NAMESPACE][/RESOURCE[/NAME[/METRIC]]]?labelSelector=LABELS&fieldSelector=FIELDS
struct Target {
    std::string api;
    std::string name_space;
    std::string resource;
    std::string name;
    std::string metric;
    std::string labels;
    std::string fields;
};

Target target_of(http::Request request) {
    auto parts = split(request.path, '/');
    std::erase(parts, "");
    if (parts.size() < 3 || parts[0] != "apis") return {};
    Target target{.api = parts[1] + "/" + parts[2],
                  .labels = request.query["labelSelector"],
                  .fields = request.query["fieldSelector"]};
    std::size_t next = 3;
    if (parts.size() > 5 && parts[3] == "namespaces") {
        target.name_space = parts[4];
        next = 5;
    }
    if (parts.size() > next + (target.api == custom_api ? 3 : 2)) return {};
    parts.resize(next + 3);
    target.metric = parts[next + 2];
    target.resource = parts[next];
    target.name = parts[next + 1];
    return target;
}

json::object list_of(const std::string& kind, std::string_view api, json::array items) {
    return {{"kind", kind + "List"}, {"apiVersion", api}, {"metadata", json::object()}, {"items", std::move(items)}};
}

json::object resource_entry(std::string_view name, std::string_view kind, bool namespaced) {
    return {{"name", name},
            {"singularName", ""},
            {"namespaced", namespaced},
            {"kind", kind},
            {"verbs", json::array{"get", "list"}}};
}

json::object discovery(std::string_view api, json::array resources) {
    return {
        {"kind", "APIResourceList"}, {"apiVersion", "v1"}, {"groupVersion", api}, {"resources", std::move(resources)}};
}

json::object quantities(const Usage& usage) {
    return {{"cpu", fmt::format("{:.0f}n", usage.cores * 1e9)},
            {"memory", fmt::format("{:.0f}Ki", usage.memory_bytes / 1024)}};
}

json::object item_about(const json::value& object, const Usage& usage) {
    json::object metadata{{"name", text_at(object, "/metadata/name")},
                          {"labels", value_at(object, "/metadata/labels")}};
    if (const auto name_space = text_at(object, "/metadata/namespace"); !name_space.empty()) {
        metadata["namespace"] = name_space;
    }
    return {{"metadata", std::move(metadata)},
            {"timestamp", format_utc(usage.at)},
            {"window", fmt::format("{:.3f}s", to_seconds(usage.window))}};
}

std::optional<json::object> node_item(const json::value& node, const ClusterUsage& cluster) {
    const auto found = cluster.nodes.find(text_at(node, "/metadata/name"));
    if (found == cluster.nodes.end()) return std::nullopt;
    auto item = item_about(node, found->second);
    item["usage"] = quantities(found->second);
    return item;
}

std::optional<json::object> pod_item(const json::value& pod, const ClusterUsage& cluster) {
    const auto found = cluster.pods.find({text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name")});
    if (found == cluster.pods.end()) return std::nullopt;
    const auto oldest = std::ranges::min_element(found->second, {}, [](const auto& entry) { return entry.second.at; });
    auto item = item_about(pod, oldest->second);
    auto& containers = item["containers"].emplace_array();
    for (const auto& [name, usage] : found->second) {
        containers.push_back(json::object{{"name", name}, {"usage", quantities(usage)}});
    }
    return item;
}

// The API server applies the selectors, so they mean exactly what they mean elsewhere.
json::object resource_metrics(const Target& target, const Sources& sources) {
    const bool pods = target.resource == "pods";
    const auto scope = target.name_space.empty() ? "" : "namespaces/" + http::url_encode(target.name_space) + "/";
    const auto objects = sources.list(fmt::format(
        "/api/v1/{}{}?labelSelector={}&fieldSelector={}", scope, target.resource, http::url_encode(target.labels),
        http::url_encode(target.name.empty() ? target.fields : "metadata.name=" + target.name)));
    const auto usage = sources.usage();
    json::array items;
    for (const auto& object : objects) {
        if (auto item = pods ? pod_item(object, *usage) : node_item(object, *usage))
            items.emplace_back(std::move(*item));
    }

    const std::string kind = pods ? "PodMetrics" : "NodeMetrics";
    if (target.name.empty()) return list_of(kind, resource_api, std::move(items));
    if (items.empty()) throw ApiError(404, fmt::format("there are no metrics for '{}' yet", target.name));
    auto item = items.front().as_object();
    item["kind"] = kind;
    item["apiVersion"] = resource_api;
    return item;
}

LagKey lag_key(const Target& target) {
    const auto terms = split(target.labels, ',');
    std::map<std::string, std::string> labels;
    for (const auto& term : terms) {
        auto sides = split(term, '=');
        if (sides.size() == 3 && sides[1].empty()) sides.erase(sides.begin() + 1);
        if (sides.size() == 2) labels[std::string(trim(sides[0]))] = trim(sides[1]);
    }
    LagKey key{target.name_space, labels["group"], labels["topic"]};
    if (terms.size() != 2 || key.group.empty() || key.topic.empty()) {
        throw ApiError(400, fmt::format("{} takes the selector group=GROUP,topic=TOPIC", target.resource));
    }
    return key;
}

std::string in_thousandths(double value) {
    return fmt::format("{:.0f}m", value * 1000);
}

json::object external_value(const Target& target, const std::string& value, const json::object& labels = {}) {
    const json::object item{{"metricName", target.resource},
                            {"metricLabels", labels},
                            {"timestamp", format_utc(std::chrono::system_clock::now())},
                            {"value", value}};
    return list_of("ExternalMetricValue", external_api, json::array(1, item));
}

json::object external_metric(const Target& target, const Sources& sources) {
    const auto key = lag_key(target);
    const auto total = kafka::total_lag(sources.lag(key));
    const bool in_messages = target.resource == lag_messages;
    if (in_messages ? !total.messages : !total.oldest_age) {
        throw ApiError(503, fmt::format("the lag of group '{}' on topic '{}' is unknown: {}", key.group, key.topic,
                                        total.messages ? "the oldest waiting record's time could not be read"
                                                       : "a partition has no committed offset"));
    }
    return external_value(target,
                          in_messages ? std::to_string(*total.messages) : in_thousandths(to_seconds(*total.oldest_age)),
                          {{"group", key.group}, {"topic", key.topic}});
}

json::object custom_metric(const Target& target, const Sources& sources) {
    const auto pods = sources.list(
        kube::namespaced_path("v1", target.name_space,
                              fmt::format("pods?labelSelector={}&fieldSelector={}", http::url_encode(target.labels),
                                          http::url_encode(target.name == "*" ? "" : "metadata.name=" + target.name))));
    std::vector<std::future<std::optional<double>>> values;
    for (const auto& pod : pods)
        values.push_back(std::async(std::launch::async, sources.pod_metric, std::cref(pod), target.metric));
    json::array items;
    for (std::size_t index = 0; index < pods.size(); ++index) {
        const auto value = values[index].get();
        if (!value) continue;
        const json::object pod{{"kind", "Pod"},
                               {"apiVersion", "/v1"},
                               {"namespace", target.name_space},
                               {"name", text_at(pods[index], "/metadata/name")}};
        items.push_back(json::object{{"describedObject", pod},
                                     {"metric", json::object{{"name", target.metric}}},
                                     {"timestamp", format_utc(std::chrono::system_clock::now())},
                                     {"value", in_thousandths(*value)}});
    }
    if (items.empty())
        throw ApiError(
            503,
            fmt::format(
                R"(no pod that is annotated prometheus.io/scrape answered within 2 s with {}, labelled hpa="value" or hpa="rate")",
                target.metric));
    return list_of("MetricValue", custom_api, std::move(items));
}

json::object route(const Target& target, const Sources& sources) {
    if (target.api == resource_api) {
        if (target.resource == "pods" || target.resource == "nodes") return resource_metrics(target, sources);
        if (target.resource.empty()) {
            return discovery(resource_api, {resource_entry("nodes", "NodeMetrics", false),
                                            resource_entry("pods", "PodMetrics", true)});
        }
    } else if (target.api == custom_api) {
        if (target.resource == "pods" && !target.name_space.empty() && !target.metric.empty())
            return custom_metric(target, sources);
        if (target.resource.empty())
            return discovery(custom_api, json::array(1, resource_entry("pods/*", "MetricValueList", true)));
    } else if (target.api == external_api) {
        if (const auto prefix = fmt::format("{}=", scaler_label); target.labels.starts_with(prefix))
            return external_value(
                target, in_thousandths(
                            sources.trigger(target.name_space, target.labels.substr(prefix.size()), target.resource)));
        const bool known = target.resource == lag_messages || target.resource == lag_seconds;
        if (known && !target.name_space.empty() && target.name.empty()) return external_metric(target, sources);
        if (target.resource.empty()) {
            return discovery(external_api, {resource_entry(lag_messages, "ExternalMetricValueList", true),
                                            resource_entry(lag_seconds, "ExternalMetricValueList", true)});
        }
        throw ApiError(404, fmt::format("a namespace's external metrics are {} and {}", lag_messages, lag_seconds));
    }
    throw ApiError(404, "the server could not find the requested resource");
}

http::Response reply(int status, const json::object& body) {
    return {status, json::serialize(body), {{"content-type", "application/json"}}};
}

http::Response failure(int status, const char* message) {
    return reply(
        status,
        {{"kind", "Status"}, {"apiVersion", "v1"}, {"status", "Failure"}, {"message", message}, {"code", status}});
}

}  // namespace

http::Response answer(const http::Request& request, const std::vector<std::string>& allowed_names,
                      const Sources& sources) {
    if (request.path == "/healthz") return {200, "ok"};
    if (!request.client_name) return failure(401, "only the API server's front-proxy certificate is accepted");
    if (!allowed_names.empty() && !std::ranges::contains(allowed_names, *request.client_name)) {
        return failure(403, "the certificate's name is not among requestheader-allowed-names");
    }
    const bool gives_readings = request.method == "POST" && request.path == first_readings_path;
    if (!gives_readings && (request.method != "GET" || request.query.contains("watch")))
        return failure(405, "metrics allow get and list");
    try {
        if (!gives_readings) return reply(200, route(target_of(request), sources));
        sources.begin_with(from_json<std::vector<FirstReading>>(json::parse(request.body)));
        return reply(200, {});
    } catch (const ApiError& error) {
        return failure(error.status, error.what());
    } catch (const std::exception& error) {
        return failure(503, error.what());
    }
}

}  // namespace peakproof::metrics
