// The defaults are those of nais's own generator.

#include "manifests/nais.hpp"

#include <ranges>

#include "support/error.hpp"
#include "support/yaml_template.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::manifest {
namespace {

using yaml::Node;

constexpr std::int64_t nais_port = 8080;
constexpr std::int64_t nais_service_port = 80;

/// Writes an object whose values come from another's.
class NodeBuilder {
public:
    explicit NodeBuilder(const Field& origin) : node_{.kind = Node::Kind::map, .where = origin.where()} {}

    NodeBuilder& put(std::string_view dotted_path, Node value) {
        Node* place = &node_;
        for (const auto part : std::views::split(dotted_path, '.')) {
            const std::string key{std::string_view(part)};
            place->kind = Node::Kind::map;
            auto* found = place->find(key);
            place = found != nullptr ? found : &place->children.emplace_back(Node{.key = key, .where = value.where});
        }
        value.key = std::move(place->key);
        *place = std::move(value);
        return *this;
    }

    NodeBuilder& set(std::string_view dotted_path, const json::value& value) {
        return put(dotted_path, yaml::from_json(value, node_.where));
    }

    /// With no fallback, an absent field is left out.
    NodeBuilder& copy(std::string_view dotted_path, const Field& field, const json::value& fallback = {}) {
        if (field.given()) return put(dotted_path, field.node());
        if (field.absent() && fallback.is_null()) return *this;
        return put(dotted_path,
                   yaml::from_json(field.absent() ? fallback : json::value(yaml::unfilled), field.where()));
    }

    Node done() { return std::move(node_); }

private:
    Node node_;
};

Node list_of(std::vector<Node> items, const Field& origin) {
    return {.kind = Node::Kind::sequence, .children = std::move(items), .where = origin.where()};
}

Node http_get(const Field& path, const Field& port, const Field& spec) {
    const auto& text = path.text();
    NodeBuilder action(path);
    action.copy("path", path).copy("port", port.absent() ? spec["port"] : port, nais_port);
    if (!text.empty() && !text.starts_with('/') && !path.unknown()) action.set("path", json::value("/" + text));
    return action.done();
}

// Its timings have Kubernetes' own defaults.
Node nais_probe(const Field& probe, const Field& spec) {
    NodeBuilder made(probe);
    if (probe["path"].given()) made.put("httpGet", http_get(probe["path"], probe["port"], spec));
    return made.copy("initialDelaySeconds", probe["initialDelay"])
        .copy("periodSeconds", probe["periodSeconds"])
        .copy("timeoutSeconds", probe["timeout"])
        .copy("failureThreshold", probe["failureThreshold"])
        .done();
}

// A hook of the application's own takes the place of the sleep.
Node nais_pre_stop(const Field& spec) {
    const auto hook = spec["preStopHook"];
    if (hook["exec"].given()) return NodeBuilder(hook).copy("exec", hook["exec"]).done();
    const auto path = hook.at("http.path").absent() ? spec["preStopHookPath"] : hook.at("http.path");
    if (path.absent()) return NodeBuilder(spec).set("sleep.seconds", 5).done();
    return NodeBuilder(path).put("httpGet", http_get(path, hook.at("http.port"), spec)).done();
}

Node nais_env_source(const Field& source) {
    if (source["secret"].given()) return NodeBuilder(source).copy("secretRef.name", source["secret"]).done();
    if (!source["configmap"].given()) return source.node();
    return NodeBuilder(source).copy("configMapRef.name", source["configmap"]).done();
}

DefaultedCount stated_max(const Field& spec) {
    return {spec.at("replicas.max"), 4};
}

Node nais_strategy(const Field& strategy) {
    NodeBuilder made(strategy);
    made.copy("type", strategy["type"], "RollingUpdate");
    if (strategy["type"].text() == "Recreate") return made.done();
    return made.copy("rollingUpdate.maxSurge", strategy.at("rollingUpdate.maxSurge"), "25%")
        .copy("rollingUpdate.maxUnavailable", strategy.at("rollingUpdate.maxUnavailable"), 0)
        .done();
}

}  // namespace

NaisApplication::NaisApplication(const Field& application)
    : root_(application), spec_(application["spec"]), name_(application.at("metadata.name").text()) {}

DefaultedCount NaisApplication::min_replicas() const {
    return {spec_.at("replicas.min"), 2};
}

DefaultedCount NaisApplication::max_replicas() const {
    return autoscales() ? stated_max(spec_) : min_replicas();
}

bool NaisApplication::autoscales() const {
    const auto most = stated_max(spec_).value();
    return most != 0 && (!most || most != min_replicas().value()) &&
           !yaml::is_true(spec_.at("replicas.disableAutoScaling").text());
}

bool NaisApplication::has_disruption_budget() const {
    return min_replicas().value() != 1 && stated_max(spec_).value() != 1;
}

// With a scalingStrategy only what it lists counts. If that is nothing, the HPA has its own default.
std::optional<DefaultedCount> NaisApplication::cpu_target() const {
    const auto strategy = spec_.at("replicas.scalingStrategy");
    if (!strategy.given()) return {{spec_.at("replicas.cpuThresholdPercentage"), 50}};
    if (strategy["cpu"].given()) return {{strategy.at("cpu.thresholdPercentage"), 50}};
    if (kafka_scaling().given()) return {};
    return {{strategy.at("cpu.thresholdPercentage"), 80}};
}

Field NaisApplication::kafka_scaling() const {
    return spec_.at("replicas.scalingStrategy.kafka");
}

std::string NaisApplication::port() const {
    return spec_["port"].text_or(std::to_string(nais_port));
}

std::string NaisApplication::service_port() const {
    return spec_.at("service.port").text_or(std::to_string(nais_service_port));
}

Node NaisApplication::container() const {
    const auto resources = spec_["resources"];
    NodeBuilder made(spec_);
    made.set("name", json::value(name_))
        .copy("image", spec_["image"])
        .copy("command", spec_["command"])
        .copy("env", spec_["env"])
        .copy("envFrom", spec_["envFrom"])
        .put("ports",
             list_of({NodeBuilder(spec_).set("name", "http").copy("containerPort", spec_["port"], nais_port).done()},
                     spec_))
        .put("lifecycle.preStop", nais_pre_stop(spec_))
        .copy("resources.requests.cpu", resources.at("requests.cpu"), "200m")
        .copy("resources.requests.memory", resources.at("requests.memory"), "256Mi")
        .copy("resources.limits.cpu", resources.at("limits.cpu"))
        .copy("resources.limits.memory", resources.at("limits.memory"), "512Mi");
    if (const auto sources = spec_["envFrom"].items(); !sources.empty())
        made.put("envFrom", list_of({std::from_range, std::views::transform(sources, nais_env_source)}, spec_));
    for (const std::string kind : {"liveness", "readiness", "startup"}) {
        if (!spec_[kind]["path"].text_or("").empty()) made.put(kind + "Probe", nais_probe(spec_[kind], spec_));
    }
    return made.done();
}

// They come first, so that the application's own can refer to them. One of its own of the same name takes the place.
std::vector<Node> NaisApplication::platform_variables() const {
    const auto text = [](const char* name, const std::string& value) {
        return json::value{{"name", name}, {"value", value}};
    };
    const auto of_pod = [](const char* name, const char* field) {
        json::value variable{{"name", name}, {"valueFrom", json::object()}};
        variable.set_at_pointer("/valueFrom/fieldRef/fieldPath", field);
        return variable;
    };
    const auto own = spec_["env"].items();
    std::vector<Node> variables;
    // Applications choose their servers by the cluster's name, so it is not that of any real one.
    for (const auto& variable :
         {text("NAIS_APP_NAME", name_), of_pod("NAIS_NAMESPACE", "metadata.namespace"),
          text("NAIS_APP_IMAGE", spec_["image"].text()), text("NAIS_CLUSTER_NAME", "rehearsal"),
          of_pod("NAIS_POD_NAME", "metadata.name"), text("PORT", port()), text("BIND_ADDRESS", "0.0.0.0:" + port())}) {
        const auto is_same = [&](const Field& each) { return each["name"].text() == text_at(variable, "/name"); };
        if (std::ranges::none_of(own, is_same)) variables.push_back(yaml::from_json(variable, spec_.where()));
    }
    return variables;
}

Node NaisApplication::pod_template() const {
    NodeBuilder made(spec_);
    made.set("metadata.labels.app", json::value(name_))
        .put("spec.containers", list_of({container()}, spec_))
        .copy("spec.terminationGracePeriodSeconds", spec_["terminationGracePeriodSeconds"]);
    if (const auto scraping = spec_["prometheus"]; yaml::is_true(scraping["enabled"].text()))
        made.set("metadata.annotations", json::object{{"prometheus.io/scrape", "true"},
                                                      {"prometheus.io/path", scraping["path"].text_or("/metrics")},
                                                      {"prometheus.io/port", scraping["port"].text_or(port())}});
    return made.done();
}

Node NaisApplication::deployment_spec() const {
    return NodeBuilder(spec_)
        .copy("replicas", min_replicas().field, min_replicas().fallback)
        .set("progressDeadlineSeconds", 300)
        .set("selector.matchLabels.app", json::value(name_))
        .put("strategy", nais_strategy(spec_["strategy"]))
        .put("template", pod_template())
        .done();
}

Node NaisApplication::autoscaler_spec() const {
    std::vector<Node> metrics;
    if (const auto cpu = cpu_target()) {
        metrics.push_back(NodeBuilder(cpu->field)
                              .set("type", "Resource")
                              .set("resource.name", "cpu")
                              .set("resource.target.type", "Utilization")
                              .copy("resource.target.averageUtilization", cpu->field, cpu->fallback)
                              .done());
    }
    if (const auto kafka = kafka_scaling(); kafka.given()) {
        metrics.push_back(
            NodeBuilder(kafka)
                .set("type", "External")
                .set("external.metric.name", lag_metric)
                .set("external.metric.selector.matchLabels",
                     json::object{{"topic", kafka["topic"].text()}, {"group", kafka["consumerGroup"].text()}})
                .set("external.target.type", "AverageValue")
                .copy("external.target.averageValue", kafka["threshold"])
                .done());
    }
    NodeBuilder made(spec_["replicas"]);
    made.set("scaleTargetRef", json::object{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", name_}})
        .copy("minReplicas", min_replicas().field, min_replicas().fallback)
        .copy("maxReplicas", max_replicas().field, max_replicas().fallback)
        .put("metrics", list_of(std::move(metrics), spec_["replicas"]));
    if (const auto window = spec_.at("replicas.scalingStrategy.scaleUpStabilizationWindowSeconds");
        window.count_or(0) > 0)
        made.copy("behavior.scaleUp.stabilizationWindowSeconds", window);
    return made.done();
}

std::vector<Node> NaisApplication::objects() const {
    if (spec_["image"].text().empty()) throw BadInput("it has no spec.image");
    const auto object = [&](const char* api_version, const char* kind, Node spec) {
        return NodeBuilder(root_)
            .set("apiVersion", api_version)
            .set("kind", kind)
            .copy("metadata", root_["metadata"])
            .set("metadata.labels.app", json::value(name_))
            .put("spec", std::move(spec))
            .done();
    };
    auto deployment = deployment_spec();
    auto& main = deployment.find("template")->find("spec")->find("containers")->children.front();
    if (main.find("env") == nullptr) main.children.push_back({.kind = Node::Kind::sequence, .key = "env"});
    auto& variables = main.find("env")->children;
    variables.insert_range(variables.begin(), platform_variables());
    auto port = NodeBuilder(spec_)
                    .set("name", "http")
                    .copy("port", spec_.at("service.port"), nais_service_port)
                    .set("targetPort", "http")
                    .done();
    auto service = NodeBuilder(spec_)
                       .set("selector.app", json::value(name_))
                       .put("ports", list_of({std::move(port)}, spec_))
                       .done();
    std::vector made{object("apps/v1", "Deployment", std::move(deployment)),
                     object("v1", "Service", std::move(service))};
    if (autoscales()) made.push_back(object("autoscaling/v2", "HorizontalPodAutoscaler", autoscaler_spec()));
    if (has_disruption_budget()) {
        made.push_back(object("policy/v1", "PodDisruptionBudget",
                              NodeBuilder(spec_["replicas"])
                                  .set("maxUnavailable", 1)
                                  .set("selector.matchLabels.app", json::value(name_))
                                  .set("unhealthyPodEvictionPolicy", "AlwaysAllow")
                                  .done()));
    }
    return made;
}

}  // namespace peakproof::manifest
