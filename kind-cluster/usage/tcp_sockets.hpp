#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/units.hpp"

namespace peakproof::lab {

/// What the kernel says of one TCP socket. Nothing that it carries is read.
struct TcpSocket {
    enum class State { listening, connecting, connected };

    /// One direction of a connection. The counts run from its start.
    struct Flow {
        Duration since_data{};  ///< In ticks of the kernel's clock, which are 1 to 10 ms.
        std::int64_t data_segments = 0;
        std::int64_t bare_acks = 0;
    };

    std::uint64_t cookie = 0;
    State state = State::connected;
    std::uint16_t port = 0;
    std::string peer;
    std::uint16_t peer_port = 0;
    bool accepted = true;
    std::int64_t unread_bytes = 0;
    Flow sent, received;
    Duration since_ack{};
};

/// Those of the calling thread's network namespace.
std::vector<TcpSocket> tcp_sockets();

}  // namespace peakproof::lab
