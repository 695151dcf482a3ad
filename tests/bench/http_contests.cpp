#include <csignal>
#include <ctime>

#include <fmt/format.h>
#include <unistd.h>

#include "harness/gateway/proxy.hpp"
#include "kind-cluster/pki.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/bench/contest.hpp"
#include "tests/fixtures/server_process.hpp"

namespace peakproof::bench {
namespace {

const fs::path bench_folder = PEAKPROOF_SOURCE_DIR "/tests/bench";

class Nginx {
public:
    /// `settings` go in its one server block, whose `listen` line ends with `listen_options`.
    Nginx(const std::string& listen_options, const std::string& settings, const std::string& upstream = "") {
        const auto configuration = folder_.path() / "nginx.conf";
        write_file(configuration, fmt::format(R"(
            daemon off; master_process off; pid {0}/pid; error_log stderr;
            events {{ worker_connections 12000; }}
            http {{
                access_log off; keepalive_requests 1000000000;
                client_body_temp_path {0}; fastcgi_temp_path {0}; proxy_temp_path {0}; scgi_temp_path {0}; uwsgi_temp_path {0};
                {1}
                server {{ listen 127.0.0.1:{2} backlog=8192 {3}; {4} }}
            }})",
                                              folder_.path().string(), upstream, port_, listen_options, settings));
        process_.emplace(std::vector<std::string>{"nginx", "-e", "stderr", "-c", configuration}, SIGKILL);
        process_->await([&] { id_ = static_cast<pid_t>(parse_count(read_file(folder_.path() / "pid"))); });
    }

    std::uint16_t port() const { return port_; }
    pid_t id() const { return id_; }

private:
    TemporaryDirectory folder_;
    std::uint16_t port_ = fixtures::free_port();
    std::optional<fixtures::ServerProcess> process_;
    pid_t id_ = 0;
};

const std::string small_answers = R"(
    location / { return 200 "ok\n"; }
    location /login { add_header Set-Cookie "session=$request_id"; return 200 '{"cart": "$request_id"}'; })";

std::string url_of(std::uint16_t port, std::string_view scheme = "http") {
    return fmt::format("{}://127.0.0.1:{}/", scheme, port);
}

/// The tools, aimed at one URL.
struct Field {
    std::string url;
    int seconds;
    int connections = 64;

    Entrant peakproof(const std::string& options = "--rate max", const std::string& name = "peakproof") const {
        return {name, std::bind_front(measure_peakproof, fmt::format("load {} --duration {}s --connections {} {}", url,
                                                                     seconds, connections, options))};
    }

    Entrant on_epoll(const std::string& options = "--rate max") const {
        return peakproof(options + " --epoll", "peakproof on epoll");
    }

    std::vector<std::string> wrk_command() const {
        return split(fmt::format("wrk -t1 -c{} -d{}s {}", connections, seconds, url), ' ');
    }

    Entrant wrk() const {
        return {"wrk", std::bind_front(measure, wrk_command(), [](const std::string& output, Measurement& measurement) {
                    measurement.done = number_before(output, " requests in");
                })};
    }

    Entrant h2load(const std::string& options = "--h1") const {
        const auto command = split(fmt::format("h2load -c{} -D{} {} {}", connections, seconds, options, url), ' ');
        return {"h2load", std::bind_front(measure, command, [](const std::string& output, Measurement& measurement) {
                    measurement.done = number_before(output, " succeeded");
                })};
    }

    Entrant k6(const std::string& script, const std::string& rate = "") const {
        return {"k6", [=, *this] {
                    const TemporaryDirectory folder;
                    const auto summary = folder.path() / "summary.json";
                    return measure({"k6", "run", "--quiet", "--no-usage-report", "--address=", "--summary-export",
                                    summary, "-e", "URL=" + url, "-e", "RATE=" + rate, "-e",
                                    fmt::format("DURATION={}s", seconds), bench_folder / script},
                                   [&](const std::string&, Measurement& measurement) {
                                       // "fails" counts the samples where http_req_failed was false.
                                       measurement.done =
                                           value_at(json::parse(read_file(summary)), "/metrics/http_req_failed/fails")
                                               .to_number<double>();
                                   });
                }};
    }
};

double cpu_seconds_of(pid_t process) {
    clockid_t clock{};
    ::clock_getcpuclockid(process, &clock);
    return cpu_seconds_on(clock);
}

void gateway_contest(const Settings& settings) {
    const Nginx server("", small_answers);
    move_to(Core::measured);
    const gateway::Proxy proxy({{"127.0.0.1", 0, "127.0.0.1", server.port()}});
    const Nginx peer(
        "", R"(location / { proxy_pass http://kept; proxy_http_version 1.1; proxy_set_header Connection ""; })",
        fmt::format("upstream kept {{ server 127.0.0.1:{}; keepalive 64; keepalive_requests 1000000000; }}",
                    server.port()));
    move_to(Core::serving);
    const auto through = [&](std::uint16_t port, pid_t process) {
        const double before = cpu_seconds_of(process);
        const auto output = output_of({Field{url_of(port), settings.seconds}.wrk_command()});
        return Measurement{.done = number_before(output, " requests in"),
                           .cpu_seconds = cpu_seconds_of(process) - before};
    };
    hold_contest("Gateway, passing wrk's requests through", settings.rounds,
                 {{"peakproof", [&] { return through(proxy.port(0), ::getpid()); }},
                  {"nginx proxy_pass", [&] { return through(peer.port(), peer.id()); }}});
}

void tls_contest(const Settings& settings) {
    const TemporaryDirectory folder;
    const auto authority = lab::make_authority("bench");
    const auto identity = lab::issue_certificate(authority, {.name = "nginx", .addresses = {"IP:127.0.0.1"}});
    write_file(folder.path() / "ca", authority.certificate);
    write_file(folder.path() / "identity", identity.certificate + identity.key, Access::owner_only);
    const Nginx server("ssl", fmt::format("ssl_protocols TLSv1.3; ssl_certificate {0}; ssl_certificate_key {0}; {1}",
                                          (folder.path() / "identity").string(), small_answers));
    const Field field{url_of(server.port(), "https"), settings.seconds};
    const auto options = "--rate max --ca " + (folder.path() / "ca").string();
    hold_contest("TLS 1.3, unpaced", settings.rounds,
                 {field.peakproof(options), field.on_epoll(options), field.wrk(), field.h2load()});
}

}  // namespace

void http_contest(const std::string& name, const Settings& settings) {
    if (name == "gateway") return gateway_contest(settings);
    if (name == "tls") return tls_contest(settings);

    const TemporaryDirectory files;
    write_file(files.path() / "large", std::string(64 << 10, 'x'));
    const Nginx server(name == "http2" ? "http2" : "",
                       small_answers + fmt::format("location /large {{ root {}; sendfile on; open_file_cache max=1; }}",
                                                   files.path().string()));
    Field field{url_of(server.port()), settings.seconds};
    const auto hold = [&](std::string_view title, const std::vector<Entrant>& entrants) {
        hold_contest(title, settings.rounds, entrants);
    };
    if (name == "http1") {
        hold("HTTP/1.1, unpaced", {field.peakproof(), field.on_epoll(), field.wrk(), field.k6("single.js")});
    } else if (name == "floor") {
        hold("HTTP/1.1, unpaced, beside the least that a client can do",
             {field.peakproof(),
              {"a bare loop", std::bind_front(measure_floor, server.port(), field.connections, field.seconds)}});
    } else if (name == "paced") {
        field.seconds *= 2;  // Or starting up would be a good part of the cost.
        hold("HTTP/1.1 at 10,000/s", {field.peakproof("--rate 10000"), field.on_epoll("--rate 10000"),
                                      field.h2load("--h1 --rps=156.25"), field.k6("single.js", "10000")});
    } else if (name == "http2") {
        field.connections = 8;
        hold("HTTP/2, 8 connections of 8 streams",
             {field.peakproof("--rate max --http2 --streams 8"), field.h2load("-m8")});
    } else if (name == "large") {
        field.url += "large";
        hold("64 KiB bodies", {field.peakproof(), field.on_epoll(), field.wrk(), field.h2load()});
    } else if (name == "connections") {
        field.connections = 5000;
        hold("5,000 connections", {field.peakproof(), field.on_epoll(), field.wrk(), field.h2load()});
    } else if (name == "journey") {
        hold(
            "A journey of three steps",
            {field.peakproof("--rate max --file " + (bench_folder / "journey.yaml").string()), field.k6("journey.js")});
    } else {
        const Field longer{field.url, 10 * field.seconds};
        hold_contest("Memory", 1, {field.peakproof(), longer.peakproof("--rate max", "ten times as long")});
    }
}

}  // namespace peakproof::bench
