// The defaults are those of nais's own generator.

#include "harness/scenario/translation.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

class NaisApplication {
public:
    explicit NaisApplication(const json::value& object)
        : name_(text_at(object, "/metadata/name")),
          spec_(value_at(object, "/spec")),
          metadata_(value_at(object, "/metadata")) {
        if (text_at(spec_, "/image").empty()) throw BadInput("it has no spec.image");
    }

    std::vector<json::value> objects() const {
        const json::object port{{"name", "http"}, {"port", setting("/service/port", 80)}, {"targetPort", "http"}};
        std::vector made{object("apps/v1", "Deployment", deployment()),
                         object("v1", "Service", {{"selector", labels()}, {"ports", json::array(1, port)}})};
        if (least() != most() && most() > 0 && value_at(spec_, "/replicas/disableAutoScaling") != true)
            made.push_back(object("autoscaling/v2", "HorizontalPodAutoscaler", autoscaler()));
        return made;
    }

private:
    json::value setting(const std::string& pointer, const json::value& fallback) const {
        return value_at(spec_, pointer).is_null() ? fallback : value_at(spec_, pointer);
    }
    std::int64_t least() const { return integer_at(spec_, "/replicas/min").value_or(2); }
    std::int64_t most() const { return integer_at(spec_, "/replicas/max").value_or(4); }
    json::object labels() const { return {{"app", name_}}; }

    json::value object(const char* api_version, const char* kind, const json::object& spec) const {
        auto metadata = metadata_;
        metadata.set_at_pointer("/labels/app", name_);
        return {{"apiVersion", api_version}, {"kind", kind}, {"metadata", metadata}, {"spec", spec}};
    }

    json::value port() const { return setting("/port", 8080); }

    json::object probe(const std::string& at) const {
        return {
            {"httpGet", json::object{{"path", text_at(spec_, at + "/path")}, {"port", setting(at + "/port", port())}}},
            {"initialDelaySeconds", setting(at + "/initialDelay", 0)},
            {"periodSeconds", setting(at + "/periodSeconds", 10)},
            {"timeoutSeconds", setting(at + "/timeout", 1)},
            {"failureThreshold", setting(at + "/failureThreshold", 3)}};
    }

    // A hook of the application's own takes the place of the sleep.
    json::object pre_stop() const {
        if (const auto& exec = value_at(spec_, "/preStopHook/exec"); exec.is_object()) return {{"exec", exec}};
        const auto path = setting("/preStopHook/http/path", value_at(spec_, "/preStopHookPath"));
        if (path.is_null()) return {{"sleep", json::object{{"seconds", 5}}}};
        return {{"httpGet", json::object{{"path", path}, {"port", setting("/preStopHook/http/port", port())}}}};
    }

    json::value container() const {
        json::value made{
            {"name", name_}, {"image", text_at(spec_, "/image")}, {"lifecycle", json::object{{"preStop", pre_stop()}}}};
        made.set_at_pointer("/ports", json::array(1, json::object{{"name", "http"}, {"containerPort", port()}}));
        made.set_at_pointer("/resources/requests/cpu", setting("/resources/requests/cpu", "200m"));
        made.set_at_pointer("/resources/requests/memory", setting("/resources/requests/memory", "256Mi"));
        made.set_at_pointer("/resources/limits/memory", setting("/resources/limits/memory", "512Mi"));
        for (const auto* pointer : {"/resources/limits/cpu", "/command"}) {
            if (const auto& given = value_at(spec_, pointer); !given.is_null()) made.set_at_pointer(pointer, given);
        }
        for (const std::string kind : {"/liveness", "/readiness", "/startup"}) {
            if (!text_at(spec_, kind + "/path").empty()) made.set_at_pointer(kind + "Probe", probe(kind));
        }
        auto environment = array_at(spec_, "/env");
        environment.push_back(json::object{{"name", "NAIS_APP_NAME"}, {"value", name_}});
        made.set_at_pointer("/env", environment);
        json::array sources;
        for (const auto& source : array_at(spec_, "/envFrom")) {
            const bool secret = text_at(source, "/configmap").empty();
            sources.push_back(
                json::object{{secret ? "secretRef" : "configMapRef",
                              json::object{{"name", text_at(source, secret ? "/secret" : "/configmap")}}}});
        }
        made.set_at_pointer("/envFrom", sources);
        return made;
    }

    json::object deployment() const {
        json::value pod{{"metadata", json::object{{"labels", labels()}}},
                        {"spec", json::object{{"containers", json::array(1, container())}}}};
        pod.set_at_pointer("/spec/terminationGracePeriodSeconds", setting("/terminationGracePeriodSeconds", 30));
        if (value_at(spec_, "/prometheus/enabled") == true) {
            const auto scraped = setting("/prometheus/port", port());
            pod.set_at_pointer("/metadata/annotations",
                               json::object{{"prometheus.io/scrape", "true"},
                                            {"prometheus.io/path", setting("/prometheus/path", "/metrics")},
                                            {"prometheus.io/port",
                                             scraped.is_string() ? text_at(scraped, "") : json::serialize(scraped)}});
        }
        json::object strategy{{"type", setting("/strategy/type", "RollingUpdate")}};
        if (strategy["type"] == "RollingUpdate")
            strategy["rollingUpdate"] = {{"maxSurge", setting("/strategy/rollingUpdate/maxSurge", "25%")},
                                         {"maxUnavailable", setting("/strategy/rollingUpdate/maxUnavailable", 0)}};
        return {{"replicas", most() == 0 ? 0 : least()},
                {"progressDeadlineSeconds", 300},
                {"selector", json::object{{"matchLabels", labels()}}},
                {"strategy", strategy},
                {"template", pod}};
    }

    // With a scalingStrategy only what it lists counts, so Kafka alone drops CPU.
    json::array metrics() const {
        json::array made;
        const auto& strategy = value_at(spec_, "/replicas/scalingStrategy");
        const auto cpu = strategy.is_null() ? setting("/replicas/cpuThresholdPercentage", 50)
                                            : value_at(strategy, "/cpu/thresholdPercentage");
        if (!cpu.is_null()) {
            const json::object target{{"type", "Utilization"}, {"averageUtilization", cpu}};
            made.push_back(
                json::object{{"type", "Resource"}, {"resource", json::object{{"name", "cpu"}, {"target", target}}}});
        }
        if (const auto& kafka = value_at(strategy, "/kafka"); kafka.is_object()) {
            json::value metric{{"type", "External"}, {"external", json::object()}};
            metric.set_at_pointer("/external/metric/name", "kafka_consumergroup_group_lag");
            metric.set_at_pointer(
                "/external/metric/selector/matchLabels",
                json::object{{"topic", text_at(kafka, "/topic")}, {"group", text_at(kafka, "/consumerGroup")}});
            metric.set_at_pointer("/external/target", json::object{{"type", "AverageValue"},
                                                                   {"averageValue", value_at(kafka, "/threshold")}});
            made.push_back(metric);
        }
        return made;
    }

    json::object autoscaler() const {
        json::value made{
            {"scaleTargetRef", json::object{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", name_}}},
            {"minReplicas", least()},
            {"maxReplicas", most()},
            {"metrics", metrics()}};
        if (const auto window = integer_at(spec_, "/replicas/scalingStrategy/scaleUpStabilizationWindowSeconds");
            window > 0)
            made.set_at_pointer("/behavior/scaleUp/stabilizationWindowSeconds", *window);
        return made.as_object();
    }

    std::string name_;
    const json::value& spec_;
    const json::value& metadata_;
};

}  // namespace

std::vector<json::value> from_nais(const json::value& application) {
    return NaisApplication(application).objects();
}

}  // namespace peakproof
