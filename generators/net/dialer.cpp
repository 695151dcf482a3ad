#include "generators/net/dialer.hpp"

#include <algorithm>
#include <cstring>

#include <netinet/tcp.h>
#include <unistd.h>

#include "generators/net/descriptor_limit.hpp"
#include "support/network.hpp"

namespace peakproof::net {

Dialer::Dialer(const std::string& host, std::uint16_t port, Duration dns_refresh)
    : addresses_(resolve(host, port, dns_refresh), [=](const std::stop_token&) {
          auto fetched = resolve(host, port, dns_refresh);
          // A name server that the load has overwhelmed must not take the load away.
          if (fetched.value.empty()) throw std::runtime_error("no address");
          return fetched;
      }) {
    raise_descriptor_limit();
}

Dialer::Addresses::Fetched Dialer::resolve(const std::string& host, std::uint16_t port, Duration refresh) {
    const auto first = look_up(host, std::to_string(port));
    if (!first) return {{}, 250ms};

    std::vector<SocketAddress> found;
    for (const auto* entry = first.get(); entry != nullptr; entry = entry->ai_next) {
        auto& address = found.emplace_back(SocketAddress{.length = entry->ai_addrlen});
        std::memcpy(&address.bytes, entry->ai_addr, entry->ai_addrlen);
    }
    // A refused connection is not tried again elsewhere, and many servers listen on IPv4 alone.
    const auto is_ipv4 = [](const SocketAddress& address) { return address.bytes.ss_family == AF_INET; };
    if (std::ranges::any_of(found, is_ipv4)) std::erase_if(found, std::not_fn(is_ipv4));
    return {found, refresh};
}

std::expected<std::unique_ptr<Socket>, int> Dialer::dial(EventLoop& loop, Socket::Listener& listener) {
    const auto& addresses = addresses_.get();
    if (addresses.empty()) return std::unexpected(unknown_host);
    const auto& address = addresses[turn_++ % addresses.size()];

    const int socket = ::socket(address.bytes.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (socket < 0) return std::unexpected(errno);
    const int yes = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    const int result = ::connect(socket, reinterpret_cast<const sockaddr*>(&address.bytes), address.length);
    const int error = errno;
    if (result == 0 || error == EINPROGRESS) return loop.adopt(socket, listener);
    ::close(socket);
    return std::unexpected(error);
}

bool Dialer::is_own_fault(int error) {
    return error == EMFILE || error == ENFILE || error == EADDRNOTAVAIL || error == ENOBUFS || error == ENOMEM;
}

int connect_result(int socket) {
    int error = 0;
    socklen_t length = sizeof error;
    ::getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &length);
    return error;
}

}  // namespace peakproof::net
