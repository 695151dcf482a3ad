#include "kind-cluster/metrics/metrics_server.hpp"

#include <atomic>
#include <mutex>

#include <fmt/format.h>

#include "harness/kube/client.hpp"
#include "kind-cluster/metrics/api.hpp"
#include "kind-cluster/metrics/lag_readers.hpp"
#include "kind-cluster/metrics/pod_metrics.hpp"
#include "kind-cluster/metrics/scalers.hpp"
#include "support/network.hpp"
#include "support/waiting.hpp"

namespace peakproof::metrics {
namespace {

struct FrontProxy {
    std::string authority;
    std::vector<std::string> names;
};

FrontProxy read_front_proxy(const kube::Client& client) {
    auto data =
        texts_at(client.get("/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication"), "/data");
    const auto& authority = data["requestheader-client-ca-file"];
    const auto& names = data["requestheader-allowed-names"];
    if (authority.empty()) throw std::runtime_error("the API server has no --requestheader-client-ca-file");
    return {authority, from_json<std::vector<std::string>>(json::parse(names.empty() ? "[]" : names))};
}

// On a new cluster this pod can start before the Service rules and the role binding that it needs.
FrontProxy await_front_proxy(const kube::Client& client, const std::stop_token& stop) {
    for (const auto deadline = Clock::now() + 1min;;) {
        try {
            return read_front_proxy(client);
        } catch (const std::exception&) {
            if (Clock::now() > deadline || !sleep_for(250ms, stop)) throw;
        }
    }
}

std::string kubelet_url(const json::value& node) {
    for (const auto& entry : array_at(node, "/status/addresses")) {
        if (text_at(entry, "/type") != "InternalIP") continue;
        const auto address = text_at(entry, "/address");
        return fmt::format("https://{}:{}/metrics/resource", url_host(address),
                           integer_at(node, "/status/daemonEndpoints/kubeletEndpoint/Port").value_or(10250));
    }
    throw std::runtime_error("it has no InternalIP");
}

class Kubelets {
public:
    Kubelets(kube::Connection connection, const ServerSettings& settings)
        : connection_(std::move(connection)),
          timeout_(std::clamp<Duration>(settings.resolution, 3s, 10s)),
          client_(
              {.ca_pem = connection_.credentials(false).transport.ca_pem, .insecure = settings.kubelet_insecure_tls}) {}

    /// A node that does not answer is left out.
    std::map<std::string, Scrape> scrape(const json::array& nodes, const std::stop_token& stop) const {
        const http::Headers headers{{"authorization", "Bearer " + connection_.credentials(false).token}};
        std::map<std::string, Scrape> scrapes;
        for (const auto& node : nodes) {
            const auto name = text_at(node, "/metadata/name");
            try {
                const auto response =
                    client_.send({.url = kubelet_url(node), .headers = headers, .timeout = timeout_, .stop = stop});
                kube::require_ok(response, "GET /metrics/resource");
                scrapes[name] = parse_kubelet_text(response.body);
            } catch (const std::exception& error) {
                fmt::println(stderr, "cannot scrape node {}: {}", name, error.what());
            }
        }
        return scrapes;
    }

private:
    kube::Connection connection_;
    Duration timeout_;
    http::Client client_;
};

}  // namespace

void serve_metrics(const ServerSettings& settings, const std::stop_token& stop) {
    http::ServerOptions::Tls tls{read_file(settings.certificate), read_file(settings.key)};
    const auto connection = kube::in_cluster();
    const kube::Client client(connection);
    const auto front_proxy = await_front_proxy(client, stop);
    tls.client_ca_pem = front_proxy.authority;

    std::atomic usage = std::make_shared<const ClusterUsage>();
    UsageTracker tracker(settings.resolution);
    std::mutex tracker_mutex;
    const auto begin_with = [&](const std::vector<FirstReading>& readings) {
        const std::scoped_lock lock(tracker_mutex);
        const auto now = std::chrono::floor<Moment::duration>(std::chrono::system_clock::now());
        usage = std::make_shared<const ClusterUsage>(tracker.begin(readings, now));
    };
    LagReaders lag_readers(client);
    PodMetrics pod_metrics;
    Scalers scalers(client);
    const Sources sources{[&](const std::string& path) { return client.list(path).items; },
                          [&] { return usage.load(); },
                          [&](const LagKey& key) { return lag_readers.read(key); },
                          std::bind_front(&PodMetrics::read, &pod_metrics),
                          std::bind_front(&Scalers::read, &scalers),
                          begin_with};
    const http::Server server({"0.0.0.0", settings.port, tls}, [&](const http::Request& request) {
        return answer(request, front_proxy.names, sources);
    });

    const Kubelets kubelets(connection, settings);
    for (auto due = Clock::now(); sleep_until(due, stop); due = std::max(due + settings.resolution, Clock::now())) {
        std::map<std::string, Scrape> scrapes;
        try {
            scrapes = kubelets.scrape(client.list("/api/v1/nodes").items, stop);
        } catch (const std::exception& error) {
            fmt::println(stderr, "cannot list the nodes: {}", error.what());
        }
        {
            const std::scoped_lock lock(tracker_mutex);
            usage = std::make_shared<const ClusterUsage>(tracker.advance(scrapes));
        }
        lag_readers.close_unused();
        pod_metrics.forget_unused();
    }
}

}  // namespace peakproof::metrics
