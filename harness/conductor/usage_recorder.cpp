#include "harness/conductor/usage_recorder.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "clients/http.hpp"
#include "harness/conductor/readiness.hpp"
#include "model/scenario/namespaces.hpp"
#include "support/quantity.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration look_every = 1s;
// Past this, looks grow rarer. The counters run on meanwhile, so only the fine detail of memory is lost.
constexpr std::int64_t readings_a_second = 50;
constexpr Duration metrics_api_resolution = 15s;
// cAdvisor looks at a container every 10 to 20 s, so more would only fetch the same figures.
constexpr Duration series_every = 10s;
// A kubelet's answer is for its whole node, and may be some megabytes.
constexpr Duration between_kubelets = 500ms;
constexpr int tries_of_source = 3;
// An HPA passes over a rate that begins before its pod was Ready, and it has both times only to the second. So the
// first look, which may come in that very second, is not one of the two.
constexpr int looks_for_first_readings = 3;
constexpr auto system_pods = "/api/v1/namespaces/peakproof-system/pods";

std::optional<std::int64_t> gained(std::optional<std::int64_t> now, std::optional<std::int64_t> before) {
    return now.transform([&](std::int64_t count) { return count - before.value_or(0); });
}

}  // namespace

UsageRecorder::UsageRecorder(const FaultTools& tools, std::function<void(const std::string&)> warn)
    : cluster_(tools.cluster),
      scenario_(tools.scenario),
      namespaces_(namespaces_of(tools.scenario, tools.name_space)),
      log_(tools.log),
      source_(tools.scenario.usage),
      ask_agent_(tools.ask_agent),
      warn_(std::move(warn)),
      thread_([this, on_lab = tools.on_lab](const std::stop_token& stop) {
          for (Duration pause{}; sleep_for(pause, stop);) {
              try {
                  pause = on_lab ? read_cgroups(stop) : read_users_cluster(stop);
              } catch (const std::exception&) {
                  readers_.clear();
                  pause = on_lab ? look_every : metrics_api_resolution;
              }
          }
      }) {}

void UsageRecorder::find_readers() {
    for (const auto& pod : cluster_.list(std::string(system_pods) + "?labelSelector=app%3Dusage").items) {
        if (text_at(pod, "/status/phase") == "Running" && text_at(pod, "/metadata/deletionTimestamp").empty())
            readers_[text_at(pod, "/spec/nodeName")] = text_at(pod, "/metadata/name");
    }
}

ObjectRef UsageRecorder::service_with(const std::string& address) {
    if (services_.try_emplace(address).second) {
        for (const auto& name_space : namespaces_) {
            for (const auto& service : cluster_.list(kube::namespaced_path("v1", name_space, "services")).items)
                services_[text_at(service, "/spec/clusterIP")] =
                    name_in_run(scenario_, name_space, text_at(service, "/metadata/name"));
        }
    }
    return services_.at(address).empty() ? ObjectRef{"Address", "", address}
                                         : ObjectRef::service(services_.at(address));
}

void UsageRecorder::record_sockets(const std::map<std::string, lab::Exchanges>& by_container, Duration at) {
    const auto pods = log_.read([](const Latest& latest) {
        std::map<std::string, std::string> by_address;
        for (const auto& pod : std::views::values(latest.pods)) by_address.try_emplace(pod.ip, pod.name);
        return by_address;
    });
    const auto owner_of = [&](const std::string& address) {
        return pods.contains(address) ? ObjectRef{"Pod", "", pods.at(address)} : service_with(address);
    };
    PodSockets sockets;
    for (const auto& [id, exchanges] : by_container) {
        const auto pod = log_.read(
            [&](const Latest& latest) { return latest.containers.contains(id) ? latest.containers.at(id).pod : ""; });
        if (pod.empty()) continue;
        auto& reading = sockets.readings.emplace_back(pod, exchanges.unread, exchanges.in_hand);
        for (const auto& [address, calls] : exchanges.calls)
            reading.calls.push_back({owner_of(address), calls.open, calls.waiting, calls.waited});
    }
    if (!sockets.readings.empty()) log_.record(std::move(sockets), at);
}

std::map<std::string, std::set<std::string>> UsageRecorder::containers_by_node() const {
    return log_.read([](const Latest& latest) {
        std::map<std::string_view, const PodState*> pods;
        for (const auto& pod : std::views::values(latest.pods)) pods[pod.name] = &pod;
        std::map<std::string, std::set<std::string>> by_node;
        for (const auto& [id, container] : latest.containers) {
            if (pods.contains(container.pod)) by_node[pods.at(container.pod)->node].insert(id);
        }
        return by_node;
    });
}

Duration UsageRecorder::read_cgroups(const std::stop_token& stop) {
    const auto by_node = containers_by_node();
    log_.read([&](const Latest& latest) {
        return std::erase_if(counted_, [&](const auto& known) { return !latest.containers.contains(known.first); });
    });
    if (!std::ranges::all_of(std::views::keys(by_node), [&](const auto& node) { return readers_.contains(node); }))
        find_readers();

    const auto previous = counted_;
    for (const auto& [node, ids] : by_node) {
        if (!readers_.contains(node)) continue;
        const auto answer =
            cluster_.send({.method = "POST",
                           .url = fmt::format("{}/{}:{}/proxy/", system_pods, readers_.at(node), lab::usage_port),
                           .body = json::serialize(to_json(ids)),
                           .timeout = 5s,
                           .stop = stop});
        kube::require_ok(answer, "reading the cgroups of " + node);
        const auto now = log_.now();
        ContainerUsage usage;
        const auto seen = from_json<lab::NodeUsage>(json::parse(answer.body));
        for (const auto& [id, counters] : seen.counters) {
            // The first reading of a container has no length, but does tell of a process that was killed before it.
            const auto [before, at] = counted_.contains(id)
                                          ? counted_.at(id)
                                          : CgroupLook{{counters.cpu, counters.periods, counters.throttled}, now};
            usage.readings.push_back({id, now - at, counters.cpu - before.cpu, gained(counters.periods, before.periods),
                                      gained(counters.throttled, before.throttled), counters.working_set,
                                      counters.anonymous, gained(counters.oom_kills, before.oom_kills)});
            counted_[id] = {counters, now};
        }
        if (!usage.readings.empty()) log_.record(std::move(usage), now);
        record_sockets(seen.exchanges, now);
    }
    if (++looks_ >= looks_for_first_readings && !gave_first_readings_) offer_first_readings(previous, stop);
    return std::max<Duration>(look_every, look_every * std::ssize(counted_) / readings_a_second);
}

// If this fails, the run only waits longer.
void UsageRecorder::offer_first_readings(const CgroupLooks& before, const std::stop_token& stop) {
    const auto readings = log_.read([&](const Latest& latest) {
        const bool awaited = !latest.load_began && !autoscaler_without_metrics(latest).empty();
        return awaited ? first_readings(latest, before, counted_, namespaces_.front())
                       : std::vector<metrics::FirstReading>();
    });
    if (readings.empty()) return;
    const auto answer = cluster_.send({.method = "POST",
                                       .url = metrics::first_readings_path,
                                       .headers = {{"content-type", "application/json"}},
                                       .body = json::serialize(to_json(readings)),
                                       .timeout = look_every,
                                       .stop = stop});
    gave_first_readings_ = answer.ok();
}

// A source that has answered once is kept, so that one container is never told of in two ways.
Duration UsageRecorder::read_users_cluster(const std::stop_token& stop) {
    if (!source_.kubelet && source_.prometheus.empty()) return read_metrics_api(stop);
    try {
        return source_.kubelet ? read_kubelets(stop) : read_prometheus();
    } catch (const std::exception& error) {
        if (source_has_answered_ || stop.stop_requested()) return series_every;
        if (++source_failures_ < tries_of_source) return look_every;
        if (source_failures_ == tries_of_source)
            warn_(fmt::format("`usage` cannot be read, so the metrics API stands in until it can: {}", error.what()));
    }
    return std::min(read_metrics_api(stop), metrics_api_resolution);
}

std::vector<ContainerSeries> UsageRecorder::in_all_namespaces(
    const std::function<std::vector<ContainerSeries>(const std::string&)>& read) const {
    std::vector<ContainerSeries> all;
    for (const auto& name_space : namespaces_) {
        for (auto& series : read(name_space)) {
            // One that is known by its cgroup alone is given for every namespace.
            if (series.pod.empty() && name_space != namespaces_.front()) continue;
            series.pod = name_in_run(scenario_, name_space, series.pod);
            all.push_back(std::move(series));
        }
    }
    return all;
}

Duration UsageRecorder::read_kubelets(const std::stop_token& stop) {
    const auto began = Clock::now();
    std::string failure;
    for (const auto& node : containers_by_node() | std::views::keys) {
        try {
            const auto answer = cluster_.send(
                {.url = fmt::format("/api/v1/nodes/{}/proxy/metrics/cadvisor", node), .timeout = 10s, .stop = stop});
            kube::require_ok(answer, "reading the kubelet of " + node);
            const auto seen =
                in_all_namespaces([&](const auto& name) { return series_in_kubelet_text(answer.body, name); });
            if (seen.empty()) failure = "the kubelet of " + node + " shows no container";
            source_has_answered_ = source_has_answered_ || !seen.empty();
            record_series(seen);
        } catch (const kube::ApiError& error) {
            if (error.status == 403) throw std::runtime_error("it needs the rights in deploy/kubelet-role.yaml");
            failure = error.what();
        } catch (const http::TransportError& error) {
            failure = error.what();
        }
        if (!sleep_for(between_kubelets, stop)) break;
    }
    if (!failure.empty() && !source_has_answered_) throw std::runtime_error(failure);
    return series_every - since(began);
}

Duration UsageRecorder::read_prometheus() {
    const auto seen = in_all_namespaces([&](const std::string& name) {
        return from_json<std::vector<ContainerSeries>>(ask_agent_("container-series", to_json(name)));
    });
    if (seen.empty())
        throw std::runtime_error("Prometheus has no container_* series for the namespace " + namespaces_.front());
    source_has_answered_ = true;
    record_series(seen);
    return std::max<Duration>(series_every, look_every * std::ssize(seen) / readings_a_second);
}

void UsageRecorder::record_series(const std::vector<ContainerSeries>& seen) {
    const auto now = log_.now();
    const auto unix_now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    for (auto& [age, usage] :
         log_.read([&](const Latest& latest) { return series_.advance(seen, latest.containers, unix_now); }))
        log_.record(std::move(usage), std::max(Duration{}, now - age));
}

Duration UsageRecorder::read_metrics_api(const std::stop_token& stop) {
    json::array pods;
    bool may_read = false;
    for (const auto& name_space : namespaces_) {
        const auto answer = cluster_.send(
            {.url = kube::namespaced_path("metrics.k8s.io/v1beta1", name_space, "pods"), .timeout = 10s, .stop = stop});
        if (answer.status == 403 || answer.status == 404) continue;
        kube::require_ok(answer, "reading the metrics API");
        may_read = true;
        for (const auto listing = json::parse(answer.body); const auto& pod : array_at(listing, "/items"))
            pods.push_back(pod);
    }
    if (!may_read) return 24h;
    const auto ids = log_.read([](const Latest& latest) {
        std::map<std::pair<std::string, std::string>, std::string> found;
        for (const auto& [id, container] : latest.containers) found[{container.pod, container.name}] = id;
        return found;
    });
    ContainerUsage usage;
    for (const auto& pod : pods) {
        const auto name = name_in_run(scenario_, text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"));
        for (const auto& container : array_at(pod, "/containers")) {
            const auto id = ids.find({name, text_at(container, "/name")});
            const auto cores = parse_quantity(text_at(container, "/usage/cpu"));
            const auto bytes = parse_quantity(text_at(container, "/usage/memory"));
            if (id == ids.end() || !cores || !bytes) continue;
            usage.readings.push_back({.id = id->second,
                                      .over = metrics_api_resolution,
                                      .cpu = from_seconds(*cores * to_seconds(metrics_api_resolution)),
                                      .working_set = static_cast<std::int64_t>(*bytes)});
        }
    }
    if (!usage.readings.empty()) log_.record(std::move(usage));
    return metrics_api_resolution;
}

}  // namespace peakproof
