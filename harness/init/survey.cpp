#include "harness/init/survey.hpp"

#include <algorithm>
#include <set>

#include "harness/init/http_loads.hpp"
#include "manifests/addresses_in.hpp"
#include "manifests/route_matching.hpp"
#include "model/load/kafka_load.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using audit::Workload;
using Callees = std::set<const Workload*>;

constexpr std::size_t most_of_a_kind = 3;

void add_workloads_at(const std::string& host, const Workload& caller, const audit::Model& model, Callees& callees) {
    const auto selected = model.selected.find(model.service_at(host, caller.object->name_space));
    if (selected != model.selected.end()) callees.insert_range(selected->second);
    // Its operator makes its Service.
    const auto name = host.substr(0, host.find('.'));
    if (const auto* application =
            model.workload_of(model.inventory.find("Application", caller.object->name_space, name)))
        callees.insert(application);
    callees.erase(&caller);
}

// A Job that calls a Service now and then does not make it a part of another's work.
std::map<const Workload*, Callees> calls_in(const audit::Model& model) {
    std::map<const Workload*, Callees> calls;
    for (const auto& workload : model.workloads) {
        if (workload.is("Job") || workload.is("CronJob")) continue;
        for (const auto& container : workload.containers) {
            for (const auto& address : manifest::addresses_in(container))
                add_workloads_at(address.url.host, workload, model, calls[&workload]);
        }
    }
    return calls;
}

// Proxies spell an upstream in many ways, but always by its host name.
Callees workloads_proxied(const Workload& proxy, const audit::Model& model) {
    Callees proxied;
    for (const auto& container : proxy.containers) {
        if (!manifest::Name(container.program()).has_word({"nginx", "openresty", "haproxy", "envoy", "caddy", "httpd"}))
            continue;
        for (const auto& file : container.files) {
            for (const auto& line : split(file.value.value_or(""), '\n')) {
                for (const auto& word : manifest::pieces(line.substr(0, line.find('#')), " \t\r;\"'{},")) {
                    const auto url = manifest::parse_address(word);
                    add_workloads_at(url ? url->host : manifest::host_in(word), proxy, model, proxied);
                }
            }
        }
    }
    return proxied;
}

// Load that enters at a proxy reaches its backends, so they need none of their own.
void move_behind_proxies(std::vector<HttpService>& services, const audit::Model& model) {
    Callees behind;
    const auto candidates = services;
    for (auto& proxy : services) {
        if (behind.contains(proxy.workload)) continue;
        const auto proxied = workloads_proxied(*proxy.workload, model);
        for (const auto& service : candidates) {
            if (!proxied.contains(service.workload) || service.is_internal) continue;
            proxy.backends.push_back(service);
            behind.insert(service.workload);
        }
    }
    std::erase_if(services, [&](const HttpService& service) { return behind.contains(service.workload); });
}

void sort_by_calls(std::vector<HttpService> services, const audit::Model& model, bool has_traffic, Survey& found) {
    auto calls = calls_in(model);
    Callees called;
    for (const auto& [caller, callees] : calls) called.insert_range(callees);
    const auto has_path = [](const HttpService& one) {
        return described_by(one).workload->object->annotation("load-path").given();
    };
    // A probe's path calls nothing, so what scales behind the front door would stay idle.
    const bool reaches_callees = has_traffic || std::ranges::any_of(services, has_path);
    const auto is_entry = [&](const HttpService& one) {
        const bool would_idle = !reaches_callees && one.is_probed && !one.workload->autoscalers.empty();
        return one.is_front_door || one.workload->object->annotation("load-path").given() ||
               (!one.is_internal && (!called.contains(one.workload) || would_idle));
    };
    std::ranges::copy_if(services, std::back_inserter(found.entry_points), is_entry);
    // The first names the scenario, and is where requests come in.
    const auto first = std::ranges::find_if(found.entry_points, [&](const HttpService& one) {
        return one.is_front_door || has_path(one) || !called.contains(one.workload);
    });
    if (first != found.entry_points.end()) std::rotate(found.entry_points.begin(), first, first + 1);
    if (found.entry_points.empty() && found.consumers.empty() && !services.empty())
        found.entry_points.push_back(*std::ranges::min_element(services, {}, &HttpService::is_internal));
    if (found.entry_points.empty()) return;
    for (const auto& server : servers_of(found.entry_points.front())) {
        for (const auto& service : services) {
            if (calls[server.workload].contains(service.workload) && !is_entry(service) && !service.is_internal &&
                service.workload != found.entry_points.front().workload)
                found.dependencies.push_back(service);
        }
    }
}

// ingress-nginx logs NAMESPACE-SERVICE-PORT.
bool is_upstream(const HttpService& service, const std::string& host) {
    return host.ends_with("-" + service.name + "-" + service.port) || host.ends_with("-" + service.name + "-http");
}

/// The weight of the requests that the routes give to each workload. The longest path wins.
std::map<const Workload*, double> requests_taken(const std::vector<HttpService>& services,
                                                 const traffic::Draft& traffic) {
    const bool is_known_host =
        std::ranges::any_of(services, [&](const HttpService& one) { return is_routed_under(one, traffic.host); });
    std::map<const Workload*, double> taken;
    for (const auto* request : requests_in(traffic)) {
        const auto path = text_at(*request, "/path");
        std::pair<std::size_t, const Workload*> longest;
        for (const auto& service : services) {
            if (is_known_host && !is_routed_under(service, traffic.host)) continue;
            for (const auto& start : service.route_paths) {
                if (path.starts_with(start) && start.size() > longest.first) longest = {start.size(), service.workload};
            }
        }
        taken[longest.second] += request->contains("weight") ? request->at("weight").to_number<double>() : 1;
    }
    return taken;
}

// A controller's health port, or a route for WebSockets, takes no request that a user would make.
bool takes_no_plain_request(const HttpService& service) {
    const auto is_for_sockets = [](const std::string& path) {
        return manifest::Name(path).has_word({"ws", "wss", "websocket", "socket", "cable"});
    };
    return service.is_for_management ||
           (!service.route_paths.empty() && std::ranges::all_of(service.route_paths, is_for_sockets));
}

std::string queue_behind(const Workload& workload) {
    const auto listens = [](const manifest::Container& one) { return !one.ports.empty(); };
    if (std::ranges::any_of(workload.containers, listens)) return {};
    for (const auto* scaler : workload.autoscalers) {
        for (const auto& metric : scaler->metrics) {
            if (manifest::Name(metric.name)
                    .contains({"rabbitmq", "queue", "redis", "pubsub", "servicebus", "nats", "activemq", "pulsar"}))
                return metric.name;
        }
    }
    return {};
}

template <class Item>
void keep_few(std::vector<Item>& items) {
    items.resize(std::min(items.size(), most_of_a_kind));
}

}  // namespace

const Workload& Survey::busiest() const {
    return entry_points.empty() ? *consumers.front().first : *servers_of(entry_points.front()).front().workload;
}

Survey survey(const std::vector<yaml::Node>& objects, const audit::Model& model,
              const std::optional<traffic::Draft>& traffic) {
    Survey found;
    for (const auto& workload : model.workloads) {
        if (auto queue = task_queue_of(workload)) found.task_queues.push_back(std::move(*queue));
        const auto consumer = audit::consumer_in(workload);
        if (consumer && is_topic_name(consumer->topic) &&
            (found.consumers.empty() || found.consumers.front().second.brokers == consumer->brokers))
            found.consumers.emplace_back(&workload, *consumer);
    }
    auto services = http_services(objects, model, traffic.has_value());
    const auto host = traffic ? traffic->host : "";
    auto taken = traffic ? requests_taken(services, *traffic) : std::map<const Workload*, double>();
    std::ranges::stable_sort(services, {}, [&](const HttpService& one) {
        return std::tuple(!is_upstream(one, host), !is_routed_under(one, host), -taken[one.workload],
                          !one.is_front_door, one.workload->autoscalers.empty(),
                          !std::ranges::contains(one.route_paths, "/"));
    });
    const auto is_needless = [](const HttpService& one) {
        return takes_no_plain_request(one) && !one.workload->object->annotation("load-path").given();
    };
    if (std::ranges::any_of(services, [&](const HttpService& one) { return !is_needless(one) && !one.is_internal; }))
        std::erase_if(services, is_needless);
    move_behind_proxies(services, model);
    sort_by_calls(std::move(services), model, traffic.has_value(), found);
    if (found.entry_points.empty() && found.consumers.empty()) {
        const auto& busiest = *std::ranges::max_element(model.workloads, {}, [](const Workload& one) {
            return std::tuple(!one.is("Job") && !one.is("CronJob"), !one.is_data_store(), one.max_replicas.value);
        });
        const auto queue = queue_behind(busiest);
        found.entry_points.push_back({.workload = &busiest,
                                      .name = queue.empty() ? busiest.name() : "producer",
                                      .port = "80",
                                      .is_declared = false,
                                      .queue = queue});
    }
    keep_few(found.entry_points);
    keep_few(found.consumers);
    keep_few(found.task_queues);
    return found;
}

std::span<const HttpService> servers_of(const HttpService& entry_point) {
    return entry_point.backends.empty() ? std::span(&entry_point, 1) : std::span(entry_point.backends);
}

const HttpService& described_by(const HttpService& entry_point) {
    return entry_point.workload->object->annotation("load-path").given() ? entry_point
                                                                         : servers_of(entry_point).front();
}

bool is_routed_under(const HttpService& service, const std::string& host) {
    return !host.empty() && std::ranges::any_of(service.route_hosts, [&](const std::string& own) {
        return !own.empty() && manifest::takes_host(own, host);
    });
}

bool can_take_gateway(const manifest::Object& service) {
    const auto ports = service.spec()["ports"].items();
    const auto is_tcp = [](const manifest::Field& port) { return port["protocol"].text_or("TCP") == "TCP"; };
    return service.spec()["clusterIP"].text() != "None" && !ports.empty() && std::ranges::all_of(ports, is_tcp);
}

}  // namespace peakproof
