#include "harness/init/http_services.hpp"

#include <algorithm>
#include <set>

#include "checks/audit/consumers.hpp"
#include "checks/audit/processes.hpp"
#include "manifests/nais.hpp"
#include "manifests/names.hpp"
#include "manifests/routes.hpp"

namespace peakproof {
namespace {

using audit::Workload;
using manifest::Field;
using manifest::Name;
using manifest::one_of;

// A probe's query may hold a token.
std::string path_without_query(const std::string& target) {
    const auto path = target.substr(0, target.find('?'));
    return path.starts_with('/') ? path : "/" + path;
}

void ask_as_probe_does(HttpService& service, std::string port) {
    const auto& workload = *service.workload;
    const auto specs = workload.pod["containers"].items();
    for (const auto& spec : specs) port = manifest::port_number(port, spec);
    for (const auto& [key, member] : {std::pair{"readinessProbe", &manifest::Container::readiness},
                                      {"livenessProbe", &manifest::Container::liveness},
                                      {"startupProbe", &manifest::Container::startup}}) {
        for (std::size_t index = 0; index < workload.containers.size(); ++index) {
            const auto& probe = workload.containers[index].*member;
            if (!probe || probe->handler != "httpGet" || probe->port != port ||
                manifest::is_placeholder(probe->target) || probe->target.contains('$'))
                continue;
            service.path = path_without_query(probe->target);
            service.is_probed = true;
            service.has_tls = index < specs.size() && specs[index][key].at("httpGet.scheme").text() == "HTTPS";
            if (!manifest::is_placeholder(probe->host_header)) service.host_header = probe->host_header;
            return;
        }
    }
}

/// What lets traffic in from outside the cluster.
class FrontDoors {
public:
    FrontDoors(const std::vector<yaml::Node>& objects, const audit::Model& model)
        : rules_(manifest::read_routes(objects)), home_(model.options.name_space) {
        for (const auto& object : objects) {
            const auto& kind = object["kind"].text;
            // The routes of OpenShift, Traefik, Contour and Istio, and Ingresses of old versions.
            if ((one_of(kind, {"Ingress", "Route", "IngressRoute", "HTTPProxy"}) && !manifest::is_route(object)) ||
                (kind == "VirtualService" && object["spec"]["gateways"]))
                gather_backends(object["spec"]);
        }
    }

    std::vector<const manifest::RouteRule*> rules_to(const manifest::Object& service, const Field& port) const {
        const auto is_it = [&](const manifest::RouteBackend& backend) {
            return backend.service == service.name &&
                   (backend.name_space.empty() ? home_ : backend.name_space) == service.name_space &&
                   one_of(backend.port, {"", port["port"].text(), port["name"].text()});
        };
        std::vector<const manifest::RouteRule*> found;
        for (const auto& rule : rules_) {
            if ((*rule.object)["kind"].text != "GRPCRoute" && std::ranges::any_of(rule.backends, is_it))
                found.push_back(&rule);
        }
        return found;
    }

    /// By some means other than those rules.
    bool expose(const manifest::Object& service) const {
        return names_.contains(service.name) || one_of(service.spec()["type"].text(), {"LoadBalancer", "NodePort"});
    }

private:
    void gather_backends(const yaml::Node& node) {
        if (one_of(node.key, {"service", "to"})) names_.insert(node["name"].text);
        if (node.key == "serviceName") names_.insert(node.text);
        if (node.key == "destination") names_.insert(node["host"].text.substr(0, node["host"].text.find('.')));
        for (const auto& child : node.children) {
            if (node.key == "services") names_.insert(child["name"].text);
            gather_backends(child);
        }
    }

    std::vector<manifest::RouteRule> rules_;
    std::string home_;
    std::set<std::string> names_;
};

// A Service sends nothing to a pod that lacks the port it names, whatever its labels.
bool has_port(const Workload& workload, const std::string& target) {
    return manifest::whole_number(target) || manifest::is_placeholder(target) ||
           std::ranges::any_of(workload.pod["containers"].items(), [&](const Field& container) {
               return manifest::port_number(target, container) != target;
           });
}

bool could_serve(const Workload& workload) {
    return !workload.is_data_store() && !workload.containers.empty() && workload.max_replicas.value != 0 &&
           !workload.is("Job") && !workload.is("CronJob") && !audit::is_celery_worker(workload.containers.front()) &&
           !audit::is_sidekiq(workload.containers.front());
}

bool is_usable_port(const std::string& port) {
    constexpr std::int64_t highest = 65535;
    const auto number = manifest::whole_number(port);
    return number > 0 && number <= highest;
}

std::optional<HttpService> http_port(const Workload& workload, const manifest::Object& service, const Field& port,
                                     const FrontDoors& doors) {
    const auto target = port["targetPort"].text_or(port["port"].text());
    const Name label(port["name"].text() + " " + port["appProtocol"].text());
    if (!has_port(workload, target) || !is_usable_port(port["port"].text()) ||
        port["protocol"].text_or("TCP") != "TCP" || label.has_word({"grpc"}))
        return {};
    HttpService found{.workload = &workload, .service = &service, .name = service.name, .port = port["port"].text()};
    const auto rules = doors.rules_to(service, port);
    bool is_http2 = label.has_word({"h2c"});
    for (const auto* rule : rules) {
        is_http2 |= rule->backend_scheme == "h2c";
        found.route_hosts.push_back(rule->host);
        found.route_paths.push_back(rule->path);
        found.has_tls |= rule->backend_scheme == "https";
    }
    if (!rules.empty() && !rules.back()->rewrites) found.path = path_without_query(rules.back()->path);
    ask_as_probe_does(found, target);
    // The kubelet's probe shows that the port speaks HTTP/1.1 too.
    if (is_http2 && !found.is_probed) return {};
    const auto asks_by_http = [](const manifest::Container& container) {
        return container.readiness && container.readiness->handler == "httpGet";
    };
    const auto is_usual = [](const std::string& number) { return one_of(number, {"80", "8080", "8000", "3000"}); };
    const bool is_only_port = service.spec()["ports"].items().size() == 1;
    if (rules.empty() && !found.is_probed && !label.has_word({"http", "web"}) && !is_usual(found.port) &&
        !is_usual(target) && !(is_only_port && std::ranges::any_of(workload.containers, asks_by_http)))
        return {};
    if (rules.empty() && service.spec()["clusterIP"].text() == "None") return {};
    found.is_internal = rules.empty() && Name(service.name + " " + port["name"].text())
                                             .has_word({"metrics", "prometheus", "exporter", "webhook", "telemetry"});
    found.is_for_management =
        rules.empty() && label.has_word({"management", "mgmt", "internal", "admin", "health", "healthz", "readyz",
                                         "status", "actuator", "monitoring", "probe", "probes"});
    found.is_front_door = !found.is_internal && (!rules.empty() || doors.expose(service));
    return found;
}

std::optional<HttpService> http_service_of(const Workload& workload, const FrontDoors& doors, bool has_paths) {
    if (!could_serve(workload)) return {};
    if (workload.is("Application") && (workload.takes_traffic() || !audit::consumer_in(workload))) {
        const manifest::NaisApplication application(workload.object->root);
        HttpService found{.workload = &workload,
                          .name = workload.name(),
                          .port = is_usable_port(application.service_port()) ? application.service_port() : "80",
                          .is_front_door = workload.object->spec()["ingresses"].given()};
        ask_as_probe_does(found, application.port());
        return found;
    }
    std::vector<HttpService> ports;
    for (const auto* service : workload.services) {
        for (const auto& port : service->spec()["ports"].items()) {
            if (auto found = http_port(workload, *service, port, doors)) ports.push_back(std::move(*found));
        }
    }
    if (ports.empty()) return {};
    const auto as_door = [](const HttpService& one) {
        return std::tuple(!one.route_hosts.empty(), one.is_front_door, !one.is_internal, !one.is_for_management,
                          one.is_probed);
    };
    auto& door = *std::ranges::max_element(ports, {}, as_door);
    const auto probed =
        std::ranges::find_if(ports, [](const HttpService& one) { return one.is_probed && !one.is_internal; });
    if (door.is_probed || probed == ports.end() || has_paths || workload.object->annotation("load-path").given())
        return door;
    // It has a listener and threads of its own, so a load there says nothing about the port that users call.
    door.may_refuse = probed->is_for_management;
    if (door.may_refuse) return door;
    probed->is_front_door = door.is_front_door;
    probed->route_paths = door.route_paths;
    if (door.is_front_door) probed->passed_over = door.name + ":" + door.port;
    return *probed;
}

}  // namespace

std::vector<HttpService> http_services(const std::vector<yaml::Node>& objects, const audit::Model& model,
                                       bool has_paths) {
    const FrontDoors doors(objects, model);
    // Of several workloads behind one Service, it takes that which is probed and has most pods.
    const auto weight = [](const HttpService& one) {
        return std::pair(one.workload->has_readiness_probe(), one.workload->max_replicas.value);
    };
    std::vector<HttpService> services;
    for (const auto& workload : model.workloads) {
        auto service = http_service_of(workload, doors, has_paths);
        if (!service) continue;
        const auto same = std::ranges::find_if(services, [&](const HttpService& other) {
            return other.name == service->name && other.workload->object->name_space == workload.object->name_space;
        });
        if (same == services.end()) {
            services.push_back(std::move(*service));
        } else if (weight(*service) > weight(*same)) {
            *same = std::move(*service);
        }
    }
    return services;
}

}  // namespace peakproof
