#pragma once

#include <map>

#include "harness/observers/observer.hpp"

namespace peakproof {

/// A server behind a gateway sees only the gateway's address. This finds whose each session really is.
class RelayedSessions {
public:
    struct Session {
        std::string gateway;
        std::uint16_t port = 0;
        std::int64_t process = 0;  ///< Tells it from an earlier one on that port.

        auto operator<=>(const Session&) const = default;
    };

    explicit RelayedSessions(Relays relays = {}) : relays_(std::move(relays)) {}

    const std::vector<std::string>& gateways() const { return relays_.addresses; }
    /// Give it all that there are. It asks about the new ones, and forgets the rest.
    void follow(const std::vector<Session>& sessions);
    /// The gateway's own address, where it could not say.
    std::string client_of(const Session& session) const;

private:
    Relays relays_;
    std::map<Session, std::string> clients_;
    Clock::time_point next_try_;
};

}  // namespace peakproof
