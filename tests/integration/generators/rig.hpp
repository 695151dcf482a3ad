#pragma once

#include <atomic>
#include <thread>

#include "generators/generator.hpp"
#include "generators/summary.hpp"
#include "model/load/http_load.hpp"
#include "model/load/kafka_load.hpp"
#include "support/descriptor.hpp"

namespace peakproof::testing {

/// One end of a loopback connection, with blocking calls that give up after ten seconds.
class Peer {
public:
    explicit Peer(std::uint16_t port);
    explicit Peer(Descriptor socket);

    bool send(std::string_view bytes) const;
    /// Up to and including `ending`, or empty if the connection ends first.
    std::string read_until(std::string_view ending = "\r\n\r\n");
    void await_bytes() const;  ///< And leaves them unread.
    bool closed_by_other_end();
    void finish_sending() const;
    void reset();

private:
    Descriptor socket_;
    std::string unread_;
};

/// Gives each connection to `serve` on a thread of its own, so a test decides every byte.
class RawServer {
public:
    explicit RawServer(std::function<void(Peer&)> serve);
    ~RawServer();

    std::uint16_t port() const { return port_; }
    int connections() const { return connections_; }

private:
    Descriptor listener_;
    std::uint16_t port_ = 0;
    std::atomic<int> connections_ = 0;
    std::jthread acceptor_;
};

inline constexpr std::string_view plain_answer = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
void answer_all(Peer& client);
std::string url_of(std::uint16_t port, std::string_view scheme = "http");

struct Results : LoadWindow {
    std::map<std::string, std::int64_t> ok_by_tag;
    std::vector<PodTraffic> pods;
};

/// Each also checks that every window adds up. `plan` is YAML.
Results run_http(const HttpLoad& load, std::string_view plan, LoadContext context = {});
Results run_kafka(const KafkaLoad& load, const kafka::Settings& settings, std::string_view plan,
                  LoadContext context = {});

using Errors = std::map<std::string, std::int64_t>;

}  // namespace peakproof::testing
