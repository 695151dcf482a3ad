#include "kind-cluster/embedded/api_relay.hpp"

#include <array>
#include <thread>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "support/units.hpp"

namespace peakproof::lab {
namespace {

sockaddr_in loopback(int port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Descriptor tcp_socket() {
    return Descriptor(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

// Inside TLS there is no half-close to pass on, so the end of either direction ends both.
void copy(const Descriptor& from, const Descriptor& to) {
    const int on = 1;
    ::setsockopt(to.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    std::array<char, 32768> block;
    ssize_t size = 0;
    while ((size = ::recv(from.get(), block.data(), block.size(), 0)) > 0) {
        if (::send(to.get(), block.data(), static_cast<std::size_t>(size), MSG_NOSIGNAL) != size) break;
    }
    ::shutdown(to.get(), SHUT_RDWR);
}

// Out of threads or descriptors, it drops the one connection and not the cluster.
void relay(const Descriptor& client, int target_port) try {
    const auto server = tcp_socket();
    const auto address = loopback(target_port);
    if (::connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
    const std::jthread answers([&] { copy(server, client); });
    copy(client, server);
} catch (const std::system_error&) {
    return;
}

}  // namespace

ApiRelay::ApiRelay() : listener_(tcp_socket()) {
    const auto address = loopback(0);
    checked(::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "cannot open a port");
    checked(::listen(listener_.get(), SOMAXCONN), "cannot open a port");
}

int ApiRelay::port() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    checked(::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
    return ntohs(address.sin_port);
}

void ApiRelay::serve_in_background(int target_port) const {
    std::thread([listener = listener_.get(), target_port] {
        for (;;) {
            try {
                Descriptor client(checked(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC), "accept"));
                std::thread(relay, std::move(client), target_port).detach();
            } catch (const std::system_error&) {
                std::this_thread::sleep_for(100ms);
            }
        }
    }).detach();
}

}  // namespace peakproof::lab
