#pragma once

// Who waits for whom, told from which side of each connection spoke last.

#include <map>
#include <set>
#include <span>
#include <string>

#include "kind-cluster/usage/tcp_sockets.hpp"

namespace peakproof::lab {

/// One look at a pod. The fields are as in PodSockets.
struct Exchanges {
    struct Calls {
        std::int64_t open = 0;
        std::int64_t waiting = 0;
        Duration waited{};
    };

    std::int64_t unread = 0;
    std::int64_t in_hand = 0;
    std::map<std::string, Calls> calls;  ///< By address.
};

/// Follows one pod's sockets from look to look.
class ExchangeTracker {
public:
    Exchanges look(std::span<const TcpSocket> sockets);

private:
    struct Seen {
        std::int64_t asked = 0;
        std::int64_t bare_acks = 0;
        bool unanswered = false;
    };

    Seen follow(const TcpSocket& socket, bool inbound) const;

    std::set<std::uint16_t> served_;      ///< Every port that it has listened on, as a pod that drains closes its own.
    std::map<std::uint64_t, Seen> seen_;  ///< By cookie.
};

}  // namespace peakproof::lab
