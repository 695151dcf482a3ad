#include "harness/conductor/usage_recorder.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "support/quantity.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration look_every = 1s;
// Past this, looks grow rarer. The counters run on meanwhile, so only the fine detail of memory is lost.
constexpr std::int64_t readings_a_second = 50;
constexpr Duration metrics_api_resolution = 15s;
constexpr auto system_pods = "/api/v1/namespaces/peakproof-system/pods";

std::optional<std::int64_t> gained(std::optional<std::int64_t> now, std::optional<std::int64_t> before) {
    return now.transform([&](std::int64_t count) { return count - before.value_or(0); });
}

}  // namespace

UsageRecorder::UsageRecorder(kube::Client cluster, std::string name_space, bool on_lab, RunLog& log)
    : cluster_(std::move(cluster)),
      name_space_(std::move(name_space)),
      log_(log),
      thread_([this, on_lab](const std::stop_token& stop) {
          for (Duration pause{}; sleep_for(pause, stop);) {
              try {
                  pause = on_lab ? read_cgroups(stop) : read_metrics_api(stop);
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

ObjectRef UsageRecorder::owner_of(const std::string& address) {
    const auto pod = log_.read([&](const Latest& latest) {
        const auto found = std::ranges::find(latest.pods, address, [](const auto& each) { return each.second.ip; });
        return found != latest.pods.end() ? found->second.name : "";
    });
    if (!pod.empty()) return {"Pod", "", pod};
    if (services_.try_emplace(address).second) {
        for (const auto& service : cluster_.list(kube::namespaced_path("v1", name_space_, "services")).items)
            services_[text_at(service, "/spec/clusterIP")] = text_at(service, "/metadata/name");
    }
    return services_.at(address).empty() ? ObjectRef{"Address", "", address} : ObjectRef::service(services_.at(address));
}

void UsageRecorder::record_sockets(const std::map<std::string, lab::Exchanges>& by_container, Duration at) {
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

Duration UsageRecorder::read_cgroups(const std::stop_token& stop) {
    std::map<std::string, std::set<std::string>> by_node;
    log_.read([&](const Latest& latest) {
        std::map<std::string_view, const PodState*> pods;
        for (const auto& pod : std::views::values(latest.pods)) pods[pod.name] = &pod;
        for (const auto& [id, container] : latest.containers) {
            if (pods.contains(container.pod)) by_node[pods.at(container.pod)->node].insert(id);
        }
        return std::erase_if(counted_, [&](const auto& known) { return !latest.containers.contains(known.first); });
    });
    if (!std::ranges::all_of(std::views::keys(by_node), [&](const auto& node) { return readers_.contains(node); }))
        find_readers();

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
                                          : Counted{{counters.cpu, counters.periods, counters.throttled}, now};
            usage.readings.push_back({id, now - at, counters.cpu - before.cpu, gained(counters.periods, before.periods),
                                      gained(counters.throttled, before.throttled), counters.working_set,
                                      counters.anonymous, gained(counters.oom_kills, before.oom_kills)});
            counted_[id] = {counters, now};
        }
        if (!usage.readings.empty()) log_.record(std::move(usage), now);
        record_sockets(seen.exchanges, now);
    }
    return std::max<Duration>(look_every, look_every * std::ssize(counted_) / readings_a_second);
}

Duration UsageRecorder::read_metrics_api(const std::stop_token& stop) {
    const auto answer = cluster_.send(
        {.url = kube::namespaced_path("metrics.k8s.io/v1beta1", name_space_, "pods"), .timeout = 10s, .stop = stop});
    if (answer.status == 403 || answer.status == 404) return 24h;
    kube::require_ok(answer, "reading the metrics API");
    const auto ids = log_.read([](const Latest& latest) {
        std::map<std::pair<std::string, std::string>, std::string> found;
        for (const auto& [id, container] : latest.containers) found[{container.pod, container.name}] = id;
        return found;
    });
    ContainerUsage usage;
    for (const auto listing = json::parse(answer.body); const auto& pod : array_at(listing, "/items")) {
        for (const auto& container : array_at(pod, "/containers")) {
            const auto id = ids.find({text_at(pod, "/metadata/name"), text_at(container, "/name")});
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
