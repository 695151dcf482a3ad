// The defaults are those of KEDA 2.20.

#include <utility>

#include <boost/url/url.hpp>
#include <fmt/format.h>

#include "clients/http.hpp"
#include "clients/postgres.hpp"
#include "harness/scenario/hosts.hpp"
#include "harness/scenario/translation.hpp"
#include "harness/scenario/trigger_settings.hpp"
#include "kind-cluster/metrics/cron.hpp"
#include "kind-cluster/metrics/scaler.hpp"
#include "model/scenario/addresses.hpp"
#include "model/scenario/redis_url.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

using metrics::ScalerTrigger;

ScalerTrigger kafka_trigger(const TriggerSettings& settings) {
    settings.refuse_unless("sasl", {"none"});
    settings.refuse_unless("tls", {"disable"});
    for (const auto* key : {"excludePersistentLag", "limitToPartitionsWithLag", "ensureEvenDistributionOfPartitions",
                            "partitionLimitation"})
        settings.refuse_unless(key, {"false"});
    return {
        .target = parse_number(settings.find("lagThreshold", "10")),
        .activation = parse_number(settings.find("activationLagThreshold", "0")),
        .kafka = {{settings.require("bootstrapServers"), settings.require("consumerGroup"), settings.require("topic"),
                   settings.find("offsetResetPolicy") == "earliest", settings.find("allowIdleConsumers") == "true",
                   settings.find("scaleToZeroOnInvalidOffset") == "true"}}};
}

ScalerTrigger cron_trigger(const TriggerSettings& settings) {
    const metrics::CronTrigger cron{settings.require("timezone"), settings.require("start"), settings.require("end"),
                                    parse_count(settings.require("desiredReplicas"))};
    metrics::within_schedule(metrics::CronSchedule(cron.start), metrics::CronSchedule(cron.end), cron.timezone, {});
    return {.cron = cron};
}

std::string server_url(const char* scheme, const std::string& address, const std::string& user,
                       const std::string& password) {
    auto url = boost::urls::url().set_scheme(scheme).set_encoded_authority(address);
    if (!password.empty()) url.set_user(user).set_password(password);
    return url.c_str();
}

ScalerTrigger postgres_trigger(const TriggerSettings& settings) {
    auto url = settings.find("connection");
    if (url.empty()) {
        url = fmt::format("{}/{}?user={}&sslmode={}",
                          server_url("postgres", settings.require("host") + ":" + settings.require("port"),
                                     settings.require("userName"), settings.find("password")),
                          http::url_encode(settings.require("dbName")), http::url_encode(settings.require("userName")),
                          http::url_encode(settings.find("sslmode", "prefer")));
    }
    postgres::parse_url(url);
    return {.target = parse_number(settings.require("targetQueryValue")),
            .activation = parse_number(settings.find("activationTargetQueryValue", "0")),
            .gauge = {{GaugeKind::sql, url, settings.require("query")}}};
}

ScalerTrigger redis_trigger(const TriggerSettings& settings) {
    settings.refuse_unless("enableTLS", {"false"});
    auto address = settings.find("address");
    if (address.empty()) address = settings.require("host") + ":" + settings.require("port");
    const auto url = server_url("redis", address, settings.find("username"), settings.find("password"));
    return {.target = parse_number(settings.find("listLength", "5")),
            .activation = parse_number(settings.find("activationListLength", "0")),
            .gauge = {{GaugeKind::redis_length, redis::with_database(url, settings.find("databaseIndex", "0")),
                       settings.require("listName")}}};
}

// Each scaler has its own name for the target. Only some have a default.
ScalerTrigger stand_in_trigger(const std::string& type, const TriggerSettings& settings, const GaugeSource& source) {
    static const std::map<std::string, std::string> defaults{{"azure-servicebus", "5"}, {"azure-queue", "5"},
                                                             {"aws-sqs-queue", "5"},    {"redis", "5"},
                                                             {"gcp-pubsub", "10"},      {"kafka", "10"}};
    if (source.url.contains("${secret:")) throw BadInput("a stand-in's URL cannot come from a Secret; use ${env:NAME}");
    std::string target = defaults.contains(type) ? defaults.at(type) : "";
    std::string activation = "0";
    for (std::string key : {"messageCount", "queueLength", "listLength", "lagThreshold", "targetQueryValue",
                            "unprocessedEventThreshold", "threshold", "value"}) {
        target = settings.find(key, target);
        key[0] = static_cast<char>(std::toupper(key[0]));
        activation = settings.find(key.insert(0, "activation"), activation);
    }
    if (target.empty())
        throw BadInput(fmt::format("the target of its {} trigger is unknown; patch a `value` into its metadata", type));
    return {.target = parse_number(target), .activation = parse_number(activation), .gauge = source};
}

ScalerTrigger outside_trigger(const std::string& type, const TriggerSettings& settings, LoadedScenario& loaded) {
    if (const auto stand_in = loaded.scenario.stand_ins.find(type); stand_in != loaded.scenario.stand_ins.end()) {
        auto trigger = stand_in_trigger(type, settings, stand_in->second.source(loaded.scenario));
        loaded.translations.push_back(fmt::format("{} stands in for the {} trigger, with a target of {:g}",
                                                  stand_in->second.query(), type, trigger.target));
        return trigger;
    }
    if (type == "kafka") return kafka_trigger(settings);
    if (type == "cron") return cron_trigger(settings);
    if (type == "postgresql") return postgres_trigger(settings);
    if (type == "redis") return redis_trigger(settings);
    throw BadInput(
        fmt::format("without KEDA, a trigger can be kafka, cpu, memory, cron, postgresql or redis, and not {0}. "
                    "Name a queue for it in the scenario: stand_ins: {{{0}: {{redis_list: KEY, redis: NAME}}}}",
                    type));
}

// KEDA's are 32-bit counts of seconds.
Duration period_of(const json::value& spec, const std::string& key, std::int64_t usual) {
    const auto seconds = integer_at(spec, "/" + key).value_or(usual);
    if (!std::in_range<std::int32_t>(seconds)) throw BadInput(key + " is out of range");
    return std::chrono::seconds(seconds);
}

json::value resource_metric(const std::string& type, const std::string& kind, const TriggerSettings& settings) {
    const auto value = settings.require("value");
    json::object source{{"name", type}};
    source["target"] = kind == "AverageValue"
                           ? json::object{{"type", kind}, {"averageValue", value}}
                           : json::object{{"type", "Utilization"}, {"averageUtilization", parse_count(value)}};
    const auto container = settings.find("containerName");
    if (container.empty()) return {{"type", "Resource"}, {"resource", source}};
    source["container"] = container;
    return {{"type", "ContainerResource"}, {"containerResource", source}};
}

json::value trigger_metric(const ScalerTrigger& trigger, const std::string& kind, const std::string& scaler) {
    if (trigger.target <= 0) throw BadInput("a trigger's target must be above zero");
    json::value metric{{"type", "External"}, {"external", json::object()}};
    metric.set_at_pointer("/external/metric/name", trigger.metric);
    metric.set_at_pointer("/external/metric/selector/matchLabels", json::object{{metrics::scaler_label, scaler}});
    metric.set_at_pointer("/external/target", json::object{{"type", kind == "Value" ? kind : "AverageValue"},
                                                           {kind == "Value" ? "value" : "averageValue",
                                                            fmt::format("{:.0f}m", trigger.target * 1000)}});
    return metric;
}

}  // namespace

std::vector<json::value> from_keda(const json::value& scaled_object, LoadedScenario& loaded, bool on_lab) {
    const auto name = text_at(scaled_object, "/metadata/name");
    const auto& spec = value_at(scaled_object, "/spec");
    const auto workload = text_at(spec, "/scaleTargetRef/name");
    const auto kind =
        text_at(spec, "/scaleTargetRef/kind").empty() ? "Deployment" : text_at(spec, "/scaleTargetRef/kind");
    if (kind != "Deployment" && kind != "StatefulSet")
        throw BadInput("only a Deployment or a StatefulSet can be scaled without KEDA");
    if (value_at(spec, "/advanced/scalingModifiers").is_object()) throw BadInput("scalingModifiers needs KEDA itself");
    for (const auto& [key, value] : texts_at(scaled_object, "/metadata/annotations")) {
        if (key.starts_with("autoscaling.keda.sh/paused") && value != "false")
            throw BadInput(
                fmt::format("{} pauses it, which an HPA cannot do; a patch can remove the ScaledObject", key));
    }
    const auto least = integer_at(spec, "/minReplicaCount").value_or(0);
    metrics::Scaler scaler{.workload = (kind == "Deployment" ? "deployments/" : "statefulsets/") + workload,
                           .least_active = std::max<std::int64_t>(least, 1),
                           .rests_at_zero = least == 0 || integer_at(spec, "/idleReplicaCount") == 0,
                           .polling_interval = std::max<Duration>(1s, period_of(spec, "pollingInterval", 30)),
                           .cooldown = period_of(spec, "cooldownPeriod", 300)};
    json::array targets;
    for (const auto& trigger : array_at(spec, "/triggers")) {
        const TriggerSettings settings(trigger, workload, loaded.manifests);
        const auto type = text_at(trigger, "/type");
        const auto metric_type = text_at(trigger, "/metricType");
        if (type == "cpu" || type == "memory") {
            targets.push_back(
                resource_metric(type, metric_type.empty() ? settings.find("type") : metric_type, settings));
            continue;
        }
        if (!on_lab) throw BadInput(fmt::format("its {} trigger needs KEDA, which this cluster lacks", type));
        auto& made = scaler.triggers.emplace_back(outside_trigger(type, settings, loaded));
        made.metric = fmt::format("s{}-{}", targets.size(), type);
        if (made.gauge) {
            without_credentials(made.gauge->url, loaded.secrets.get());
            loaded.trigger_hosts.insert(host_of(*made.gauge));
        }
        for (const auto& broker : made.kafka ? broker_addresses({made.kafka->brokers}) : std::vector<HostPort>())
            loaded.trigger_hosts.insert(broker.host);
        targets.push_back(trigger_metric(made, metric_type, name));
    }
    if (targets.empty()) throw BadInput("it has no triggers");

    const auto& config = value_at(spec, "/advanced/horizontalPodAutoscalerConfig");
    json::value autoscaler{{"apiVersion", "autoscaling/v2"}, {"kind", "HorizontalPodAutoscaler"}};
    autoscaler.set_at_pointer("/metadata/name",
                              text_at(config, "/name").empty() ? "keda-hpa-" + name : text_at(config, "/name"));
    autoscaler.set_at_pointer(
        "/spec",
        json::object{{"scaleTargetRef", json::object{{"apiVersion", "apps/v1"}, {"kind", kind}, {"name", workload}}},
                     {"minReplicas", scaler.least_active},
                     {"maxReplicas", integer_at(spec, "/maxReplicaCount").value_or(100)},
                     {"metrics", targets}});
    if (const auto& behavior = value_at(config, "/behavior"); behavior.is_object())
        autoscaler.set_at_pointer("/spec/behavior", behavior);
    if (scaler.triggers.empty()) return std::vector(1, autoscaler);
    json::value secret{{"apiVersion", "v1"},
                       {"kind", "Secret"},
                       {"stringData", json::object{{metrics::scaler_key, json::serialize(to_json(scaler))}}}};
    secret.set_at_pointer("/metadata", json::object{{"name", "keda-scaler-" + name},
                                                    {"labels", json::object{{metrics::scaler_label, name}}}});
    return {autoscaler, secret};
}

}  // namespace peakproof
