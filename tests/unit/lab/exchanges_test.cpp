#include "kind-cluster/usage/exchanges.hpp"

#include <algorithm>
#include <array>

#include <arpa/inet.h>
#include <catch2/catch_test_macros.hpp>
#include <poll.h>

#include "support/descriptor.hpp"

using namespace peakproof;
using lab::TcpSocket;

namespace {

/// A client and a server on loopback, which the tracker is shown as if they were in two pods.
struct Conversation {
    Conversation() {
        socklen_t size = sizeof address;
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        REQUIRE(::bind(listener.get(), generic, size) == 0);
        REQUIRE(::listen(listener.get(), 1) == 0);
        REQUIRE(::getsockname(listener.get(), generic, &size) == 0);
        REQUIRE(::connect(client.get(), generic, size) == 0);
    }

    lab::Exchanges look() {
        auto sockets = lab::tcp_sockets();
        const auto port = ntohs(address.sin_port);
        std::erase_if(sockets,
                      [&](const TcpSocket& socket) { return socket.port != port && socket.peer_port != port; });
        for (auto& socket : sockets) socket.peer = "10.0.0.1";
        return tracker.look(sockets);
    }

    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    Descriptor listener{::socket(AF_INET, SOCK_STREAM, 0)};
    Descriptor client{::socket(AF_INET, SOCK_STREAM, 0)};
    lab::ExchangeTracker tracker;
};

void await_data(const Descriptor& socket) {
    pollfd wanted{socket.get(), POLLIN};
    REQUIRE(::poll(&wanted, 1, 10'000) == 1);
}

}  // namespace

TEST_CASE_METHOD(Conversation, "the kernel shows a request unread, then in hand, then answered") {
    client.write_all("?", "ask");
    await_data(listener);
    CHECK(look().unread == 1);

    const Descriptor server(::accept(listener.get(), nullptr, nullptr));
    await_data(server);
    char byte = 0;
    REQUIRE(::read(server.get(), &byte, 1) == 1);
    const auto working = look();
    CHECK((working.unread == 0 && working.in_hand == 1 && working.calls.at("10.0.0.1").waiting == 1));

    server.write_all("!", "answer");
    await_data(client);
    tracker = {};
    const auto done = look();
    CHECK((done.in_hand == 0 && done.calls.at("10.0.0.1").open == 1 && done.calls.at("10.0.0.1").waiting == 0));
}

TEST_CASE("a call in the same tick as the last answer waits only if calls were being acknowledged on their own") {
    const auto waiting_after = [](std::int64_t bare_acks) {
        lab::ExchangeTracker tracker;
        std::array sockets{
            TcpSocket{.peer = "10.0.0.1", .sent = {300ms, 5}, .received = {300ms, 4, 2}, .since_ack = 300ms}};
        tracker.look(sockets);
        sockets[0].sent.data_segments += 3;
        sockets[0].received.bare_acks += bare_acks;
        return tracker.look(sockets).calls.at("10.0.0.1").waiting;
    };
    CHECK(waiting_after(3) == 1);
    CHECK(waiting_after(0) == 0);
}
