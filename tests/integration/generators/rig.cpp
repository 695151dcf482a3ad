#include "tests/integration/generators/rig.hpp"

#include <arpa/inet.h>
#include <catch2/catch_test_macros.hpp>

#include "tests/unit/generators/reading.hpp"

namespace peakproof::testing {
namespace {

sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor tcp_socket() {
    return Descriptor(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

Results run(LoadContext context, const std::function<void(const LoadContext&)>& generate) {
    Results results;
    Summary summary;
    bool adds_up = true;
    context.origin = Clock::now();
    context.start_when_ready = true;
    context.on_pod_traffic = [&](PodTraffic traffic) { results.pods.push_back(std::move(traffic)); };
    context.on_window = [&, also = context.on_window](const LoadWindow& window) {
        adds_up =
            adds_up && window.scheduled == window.ok + window.failed && window.latency.count() == window.scheduled;
        summary.add(window);
        results.ok_by_tag[window.tag] += window.ok;
        if (also) also(window);
    };
    generate(context);
    static_cast<LoadWindow&>(results) = summary.total();
    CHECK((adds_up && results.completed == results.ok));
    return results;
}

}  // namespace

Peer::Peer(std::uint16_t port) : Peer(tcp_socket()) {
    const auto address = loopback(port);
    // A reset may come before connect returns, and then shows in the next call.
    std::ignore = ::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Peer::Peer(Descriptor socket) : socket_(std::move(socket)) {
    const timeval patience{.tv_sec = 10};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
        ::setsockopt(socket_.get(), SOL_SOCKET, option, &patience, sizeof patience);
}

bool Peer::send(std::string_view bytes) const {
    return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::string Peer::read_until(std::string_view ending) {
    std::size_t found = unread_.find(ending);
    for (std::array<char, 65536> bytes; found == std::string::npos;) {
        const auto length = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
        if (length <= 0) return {};
        const auto searched = unread_.size() - std::min(unread_.size(), ending.size());
        found = unread_.append(bytes.data(), static_cast<std::size_t>(length)).find(ending, searched);
    }
    auto text = unread_.substr(0, found + ending.size());
    unread_.erase(0, text.size());
    return text;
}

void Peer::await_bytes() const {
    char next = 0;
    ::recv(socket_.get(), &next, 1, MSG_PEEK);
}

bool Peer::closed_by_other_end() {
    char byte = 0;
    const auto length = ::recv(socket_.get(), &byte, 1, 0);
    return length == 0 || (length < 0 && errno == ECONNRESET);
}

void Peer::finish_sending() const {
    ::shutdown(socket_.get(), SHUT_WR);
}

void Peer::reset() {
    const linger abort{.l_onoff = 1};
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
    socket_ = {};
}

RawServer::RawServer(std::function<void(Peer&)> serve) : listener_(tcp_socket()) {
    auto address = loopback(0);
    socklen_t length = sizeof address;
    checked(::bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), length), "bind");
    checked(::listen(listener_.get(), 1024), "listen");
    ::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &length);
    port_ = ntohs(address.sin_port);
    acceptor_ = std::jthread([this, serve = std::move(serve)] {
        std::vector<std::jthread> threads;
        while (Descriptor client{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
            ++connections_;
            threads.emplace_back([&serve](Peer peer) { serve(peer); }, Peer(std::move(client)));
        }
    });
}

RawServer::~RawServer() {
    ::shutdown(listener_.get(), SHUT_RDWR);
}

void answer_all(Peer& client) {
    while (!client.read_until().empty()) client.send(plain_answer);
}

std::string url_of(std::uint16_t port, std::string_view scheme) {
    return std::string(scheme) + "://127.0.0.1:" + std::to_string(port) + "/";
}

Results run_http(const HttpLoad& load, std::string_view plan, LoadContext context) {
    return run(std::move(context), std::bind_front(generate_http, load, read_settings<RatePlan>(plan)));
}

Results run_kafka(const KafkaLoad& load, const kafka::Settings& settings, std::string_view plan, LoadContext context) {
    return run(std::move(context), std::bind_front(generate_kafka, load, settings, read_settings<RatePlan>(plan)));
}

}  // namespace peakproof::testing
