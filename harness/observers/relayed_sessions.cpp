#include "harness/observers/relayed_sessions.hpp"

#include <ranges>

namespace peakproof {
namespace {

// Where a NetworkPolicy is in the way, asking at every sample would leave the observer blind.
constexpr Duration rest_after_failure = 5s;

}  // namespace

void RelayedSessions::follow(const std::vector<Session>& sessions) {
    auto before = std::exchange(clients_, {});
    std::map<std::string, std::vector<Session>> unknown;
    for (const auto& session : sessions) {
        if (!clients_.insert(before.extract(session)).inserted) unknown[session.gateway].push_back(session);
    }
    if (Clock::now() < next_try_) return;
    try {
        for (const auto& [gateway, asked] : unknown) {
            const auto clients = relays_.clients_behind(
                gateway, asked | std::views::transform(&Session::port) | std::ranges::to<std::vector>());
            for (const auto& [session, client] : std::views::zip(asked, clients))
                clients_[session] = client.empty() ? gateway : client;
        }
    } catch (const std::runtime_error&) {
        next_try_ = Clock::now() + rest_after_failure;
    }
}

std::string RelayedSessions::client_of(const Session& session) const {
    const auto found = clients_.find(session);
    return found != clients_.end() ? found->second : session.gateway;
}

}  // namespace peakproof
