// What observers and clients make of a server's answer. Each asks a server of ours on loopback, which gives the input.

#include <array>

#include <fmt/format.h>
#include <netinet/in.h>

#include "clients/gauge_reader.hpp"
#include "generators/http/client_policy.hpp"
#include "harness/observers/container_series.hpp"
#include "harness/observers/server_log_observer.hpp"
#include "support/error.hpp"
#include "support/http_server.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {
namespace {

const Recorder discard{[] { return Duration(); }, [](const Event&) {}};

/// The URL of a server that answers with this body, until the next call.
std::string serving(std::string_view input) {
    static std::mutex mutex;
    static std::string body;
    static const http::Server server({}, [](const http::Request& request) {
        const std::scoped_lock lock(mutex);
        return http::Response{200, request.path.ends_with("/pods/postgres-0") ? "{}" : body};
    });
    const std::scoped_lock lock(mutex);
    body = input;
    return fmt::format("http://127.0.0.1:{}", server.port());
}

void require_sound(const std::vector<ContainerSeries>& found) {
    if (found.empty()) throw BadInput("no series");
    for (const auto& each : found) {
        for (const auto figure : {each.sampled_at, each.cpu_seconds, each.throttled, each.working_set, each.anonymous})
            require(figure.value_or(0) >= 0 && figure.value_or(0) < 1e15, "a figure is in range");
    }
}

}  // namespace

void redis_info(std::string_view input) {
    const Descriptor listener(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    checked(::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), size), "bind");
    checked(::listen(listener.get(), 1), "listen");
    checked(::getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    const std::jthread server([&] {
        const Descriptor client(::accept(listener.get(), nullptr, nullptr));
        std::array<char, 64> command{};
        if (::read(client.get(), command.data(), command.size()) > 0)
            client.write_all(fmt::format("${}\r\n{}\r\n", input.size(), input), "answering INFO");
    });
    const auto observers =
        make_observers({.redis = {{"cache", {.url = fmt::format("redis://127.0.0.1:{}", ntohs(address.sin_port))}}}});
    from_server([&] { observers.front()->sample(discard); });
}

void postgres_log(std::string_view input) {
    static const Secrets secrets;
    static const TemporaryDirectory folder;
    static RunLog log(folder.path() / history_file_name, {}, secrets, [](const std::string&) {});
    static const kube::Client cluster = [] {
        log.record(PodState{.name = "postgres-0", .uid = "1", .workload = "postgres", .started = true, .ready = true});
        return kube::Client({.server = serving(""), .credentials = [](bool) { return kube::Credentials(); }});
    }();
    Scenario scenario;
    scenario.databases["orders"].server = "postgres";
    const auto observers = make_server_log_observers(scenario, cluster, "shop", log);
    // The first look only finds its place.
    for (const auto body : {std::string_view(), input, input}) {
        serving(body);
        from_server([&] { observers.front()->sample(discard); });
    }
}

void prometheus_answer(std::string_view input) {
    static auto read = read_gauge({.kind = GaugeKind::promql, .url = serving(""), .query = "up"});
    serving(input);
    from_server([] { require(std::isfinite(read()), "a gauge is finite"); });
}

void cadvisor_text(std::string_view input) {
    require_sound(series_in_kubelet_text(input, "shop"));
}

void cadvisor_answer(std::string_view input) {
    std::vector<ContainerSeries> found;
    from_server([&] { found = series_in_prometheus(serving(input), "shop"); });
    require_sound(found);
}

void oauth2_answer(std::string_view input) {
    from_server([&] { http::keep_bearer_token({.url = serving(input)}, {}); });
}

}  // namespace peakproof::fuzz
