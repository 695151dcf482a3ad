#include "harness/init/survey.hpp"

#include <algorithm>

#include "checks/audit/data_sources.hpp"
#include "checks/audit/processes.hpp"
#include "harness/scenario/deployment.hpp"
#include "manifests/nais.hpp"
#include "manifests/names.hpp"
#include "model/scenario/placeholders.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using audit::Workload;

// A probe's query may hold a token.
HttpService probed(HttpService service, std::string port) {
    const auto& workload = *service.workload;
    for (const auto& container : workload.pod["containers"].items()) port = manifest::port_number(port, container);
    for (const auto& container : workload.containers) {
        const auto& probe = container.readiness;
        if (!probe || probe->handler != "httpGet" || probe->port != port || manifest::is_placeholder(probe->target))
            continue;
        service.path = probe->target.substr(0, probe->target.find('?'));
        if (!service.path.starts_with('/')) service.path.insert(0, "/");
        if (!manifest::is_placeholder(probe->host_header)) service.host_header = probe->host_header;
        break;
    }
    return service;
}

void gather_backends(const yaml::Node& node, std::set<std::string>& names) {
    if (manifest::one_of(node.key, {"service", "to"})) names.insert(node["name"].text);
    if (node.key == "serviceName") names.insert(node.text);
    if (node.key == "destination") names.insert(node["host"].text.substr(0, node["host"].text.find('.')));
    for (const auto& child : node.children) {
        if (manifest::one_of(node.key, {"backendRefs", "services"})) names.insert(child["name"].text);
        gather_backends(child, names);
    }
}

std::set<std::string> front_doors(const std::vector<yaml::Node>& objects) {
    std::set<std::string> names;
    for (const auto& object : objects) {
        const auto& kind = object["kind"].text;
        const auto& spec = object["spec"];
        if (manifest::one_of(kind, {"Ingress", "HTTPRoute", "Route", "IngressRoute", "HTTPProxy"}) ||
            (kind == "VirtualService" && spec["gateways"]))
            gather_backends(spec, names);
        if (kind == "Service" && manifest::one_of(spec["type"].text, {"LoadBalancer", "NodePort"}))
            names.insert(object["metadata"]["name"].text);
    }
    return names;
}

// A Service sends nothing to a pod that lacks the port it names, whatever its labels.
bool has_port(const Workload& workload, const std::string& target) {
    return manifest::whole_number(target) || manifest::is_placeholder(target) ||
           std::ranges::any_of(workload.pod["containers"].items(), [&](const manifest::Field& container) {
               return manifest::port_number(target, container) != target;
           });
}

bool could_serve(const Workload& workload) {
    return !workload.is_data_store() && !workload.containers.empty() && workload.max_replicas.value != 0 &&
           !workload.is("Job") && !workload.is("CronJob") && !audit::is_celery_worker(workload.containers.front());
}

std::optional<HttpService> http_service_of(const Workload& workload, const std::set<std::string>& doors) {
    if (!could_serve(workload)) return {};
    if (workload.is("Application") && (workload.takes_traffic() || !audit::consumer_in(workload))) {
        const manifest::NaisApplication application(workload.object->root);
        return probed({.workload = &workload,
                       .name = workload.name(),
                       .port = application.service_port(),
                       .is_front_door = workload.object->spec()["ingresses"].given()},
                      application.port());
    }
    const auto asks_by_http = [](const manifest::Container& container) {
        return container.readiness && container.readiness->handler == "httpGet";
    };
    auto services = workload.services;
    std::ranges::stable_partition(services, [&](const auto* service) { return doors.contains(service->name); });
    for (const auto* service : services) {
        if (service->spec()["clusterIP"].text() == "None") continue;
        const auto ports = service->spec()["ports"].items();
        for (const auto& port : ports) {
            const auto target = port["targetPort"].text_or(port["port"].text());
            const bool is_http = manifest::one_of(port["name"].text(), {"http", "web"}) ||
                                 manifest::one_of(port["port"].text(), {"80", "8080", "8000", "3000"}) ||
                                 (ports.size() == 1 && std::ranges::any_of(workload.containers, asks_by_http));
            if (is_http && has_port(workload, target))
                return probed({.workload = &workload,
                               .name = service->name,
                               .port = port["port"].text(),
                               .is_front_door = doors.contains(service->name)},
                              target);
        }
    }
    return {};
}

/// One for each Service. Of several workloads behind one, it takes that which is probed and has most pods.
std::vector<HttpService> http_services(const std::vector<yaml::Node>& objects, const audit::Model& model) {
    const auto doors = front_doors(objects);
    const auto weight = [](const HttpService& one) {
        return std::pair(one.workload->has_readiness_probe(), one.workload->max_replicas.value);
    };
    std::vector<HttpService> services;
    for (const auto& workload : model.workloads) {
        auto service = http_service_of(workload, doors);
        if (!service) continue;
        const auto same = std::ranges::find(services, service->name, &HttpService::name);
        if (same == services.end()) {
            services.push_back(std::move(*service));
        } else if (weight(*service) > weight(*same)) {
            *same = std::move(*service);
        }
    }
    return services;
}

std::set<std::string> services_called(const audit::Model& model) {
    std::set<std::string> called;
    for (const auto& workload : model.workloads) {
        for (const auto& container : workload.containers) {
            for (const auto& [name, variable] : container.env) {
                const auto address = manifest::parse_address(variable.value.value_or(""));
                if (!address || address->scheme != "http") continue;
                const auto service = address->host.substr(0, address->host.find('.'));
                if (!std::ranges::contains(workload.services, service, &manifest::Object::name)) called.insert(service);
            }
        }
    }
    return called;
}

// Proxies spell an upstream in many ways, but always by its host name.
std::set<std::string> services_proxied(const Workload& workload) {
    std::set<std::string> names;
    for (const auto& container : workload.containers) {
        if (!manifest::Name(container.program()).has_word({"nginx", "openresty", "haproxy", "envoy", "caddy", "httpd"}))
            continue;
        for (const auto& file : container.mounted_files) {
            for (const auto& line : split(file.text(), '\n')) {
                for (const auto& word : manifest::pieces(line.substr(0, line.find('#')), " \t\r;\"'{},")) {
                    const auto url = manifest::parse_address(word);
                    const auto host = url ? url->host : manifest::host_in(word);
                    names.insert(host.substr(0, host.find('.')));
                }
            }
        }
    }
    return names;
}

// Load that enters at a proxy reaches its backends, so they need none of their own.
void move_behind_proxies(std::vector<HttpService>& entry_points) {
    std::set<std::string> behind;
    const auto candidates = entry_points;
    for (auto& proxy : entry_points) {
        const auto proxied = services_proxied(*proxy.workload);
        for (const auto& service : candidates) {
            if (service.name == proxy.name || !proxied.contains(service.name) || behind.contains(proxy.name)) continue;
            proxy.backends.push_back(service);
            behind.insert(service.name);
        }
    }
    std::erase_if(entry_points, [&](const HttpService& service) { return behind.contains(service.name); });
}

SurveyedDatabase describe_database(const audit::Budget& budget, const audit::Model& model) {
    SurveyedDatabase database{.budget = &budget, .name = budget.name.substr(0, budget.name.find_first_of("./"))};
    for (const auto* kind : {"StatefulSet", "Deployment"}) {
        const auto& name_space = model.workloads[budget.rows.front().workload_index].object->name_space;
        const auto* server = model.workload_of(model.inventory.find(kind, name_space, database.name));
        if (server != nullptr && server->postgres_server() != nullptr) database.server = server;
    }
    for (const auto& row : budget.rows) {
        for (const auto& container : model.workloads[row.workload_index].containers) {
            const auto sources = audit::data_sources(container);
            if (sources.size() != 1 || !sources[0].variable.is_secret()) continue;
            const auto& [address, variable] = sources[0];
            if (variable.value ? manifest::one_of(address.scheme, {"postgres", "postgresql"})
                               : variable.name == "DATABASE_URL")
                database.client_secret = variable.from.name + "/" + variable.from.key;
        }
    }
    return database;
}

void gather_params(const yaml::Node& node, std::map<std::string, std::optional<std::string>>& params) {
    if (manifest::one_of(node.key, {"command", "args", "annotations"}) || node.text.contains('\n')) return;
    expand_text(node.text, [&](const std::string& name) {
        const auto is_name_letter = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
        if (!name.empty() && std::ranges::all_of(name, is_name_letter)) params.try_emplace(name);
        return std::optional<std::string>();
    });
    for (const auto& child : node.children) gather_params(child, params);
}

}  // namespace

Survey survey(const std::vector<yaml::Node>& objects, const audit::Model& model,
              const std::vector<audit::Budget>& budgets) {
    Survey found;
    const auto called = services_called(model);
    for (const auto& service : http_services(objects, model)) {
        const bool is_entry = service.is_front_door || !called.contains(service.name) ||
                              service.workload->object->annotation("load-path").given();
        (is_entry ? found.entry_points : found.dependencies).push_back(service);
    }
    for (const auto& workload : model.workloads) {
        if (auto queue = task_queue_of(workload)) found.task_queues.push_back(std::move(*queue));
        const auto consumer = audit::consumer_in(workload);
        if (consumer && (found.consumers.empty() || found.consumers.front().second.brokers == consumer->brokers))
            found.consumers.emplace_back(&workload, *consumer);
    }
    if (found.entry_points.empty()) std::swap(found.entry_points, found.dependencies);
    std::ranges::stable_sort(found.entry_points, {}, [](const HttpService& one) {
        return std::pair(!one.is_front_door, one.workload->autoscalers.empty());
    });
    move_behind_proxies(found.entry_points);
    if (found.entry_points.empty() && found.consumers.empty()) {
        const auto& busiest =
            *std::ranges::max_element(model.workloads, {}, [](const Workload& one) { return one.max_replicas.value; });
        found.entry_points.push_back({&busiest, busiest.name(), "80", "/", false});
    }
    std::set<std::string> names;
    for (const auto& budget : budgets) {
        if (budget.is_pooler) continue;
        auto& database = found.databases.emplace_back(describe_database(budget, model));
        if (!names.insert(database.name).second) database.name += "-" + std::to_string(found.databases.size());
    }
    return found;
}

std::map<std::string, std::optional<std::string>> params_in(const std::vector<yaml::Node>& objects) {
    std::map<std::string, std::optional<std::string>> params;
    for (const auto& object : objects) {
        if (object["kind"].text != "Secret") gather_params(object, params);
        for (const auto& [name, value] : declared_params(object)) params[name] = value;
    }
    return params;
}

}  // namespace peakproof
