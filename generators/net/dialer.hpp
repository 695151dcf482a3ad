#pragma once

#include <expected>
#include <string>
#include <vector>

#include <sys/socket.h>

#include "generators/net/event_loop.hpp"
#include "generators/refreshed.hpp"

namespace peakproof::net {

/// Starts connections to each of a host's addresses in turn, and looks the host up again as time passes.
class Dialer {
public:
    static constexpr int unknown_host = -1;

    Dialer(const std::string& host, std::uint16_t port, Duration dns_refresh);

    /// A socket that is connecting; otherwise an errno, or `unknown_host`.
    std::expected<std::unique_ptr<Socket>, int> dial(EventLoop& loop, Socket::Listener& listener);

    /// Whether dial() failed because this machine is out of descriptors, ports or memory.
    static bool is_own_fault(int error);

private:
    struct SocketAddress {
        sockaddr_storage bytes;
        socklen_t length;
    };
    using Addresses = Refreshed<std::vector<SocketAddress>>;

    static Addresses::Fetched resolve(const std::string& host, std::uint16_t port, Duration refresh);

    Addresses addresses_;
    std::size_t turn_ = 0;
};

/// How a connection attempt ended: zero or an errno.
int connect_result(int socket);

}  // namespace peakproof::net
