#include "kind-cluster/usage/exchanges.hpp"

#include <algorithm>

namespace peakproof::lab {
namespace {

/// Linux holds an ACK back for 40 to 200 ms, in the hope of an answer to carry it.
constexpr Duration longest_delayed_ack = 200ms;

bool is_loopback(const std::string& address) {
    return address.starts_with("127.") || address == "::1";
}

}  // namespace

// A question and an answer in one tick of the kernel's clock are either a quick call, or a busy connection's next one.
// A quick answer carries the question's ACK, so it is the latter where the questions were acknowledged on their own.
ExchangeTracker::Seen ExchangeTracker::follow(const TcpSocket& socket, bool inbound) const {
    const auto& questions = inbound ? socket.received : socket.sent;
    const auto& answers = inbound ? socket.sent : socket.received;
    Seen now{questions.data_segments, answers.bare_acks};
    const auto before = seen_.contains(socket.cookie) ? seen_.at(socket.cookie) : Seen{};
    if (questions.data_segments == 0 || answers.data_segments == 0) {
        now.unanswered = questions.data_segments > 0;
    } else if (questions.since_data != answers.since_data) {
        now.unanswered = questions.since_data < answers.since_data;
    } else if (const auto ack_delay = answers.since_data - socket.since_ack;
               !inbound && ack_delay > 0s && ack_delay <= longest_delayed_ack) {
        now.unanswered = true;
    } else if (now.asked == before.asked) {
        now.unanswered = before.unanswered;
    } else {
        // The handshake and a connection's first question are always acknowledged on their own.
        now.unanswered = before.asked > 0 && now.bare_acks - before.bare_acks >= now.asked - before.asked;
    }
    return now;
}

Exchanges ExchangeTracker::look(std::span<const TcpSocket> sockets) {
    using enum TcpSocket::State;
    for (const auto& socket : sockets) {
        if (socket.state == listening) served_.insert(socket.port);
    }
    Exchanges found;
    std::map<std::uint64_t, Seen> seen;
    for (const auto& socket : sockets) {
        if (socket.state == listening) continue;
        const bool inbound = served_.contains(socket.port);
        const bool unanswered = (seen[socket.cookie] = follow(socket, inbound)).unanswered;
        if (inbound && (!socket.accepted || socket.unread_bytes > 0)) {
            ++found.unread;
            // A proxy in the same pod has it in hand, and it must count once.
            if (is_loopback(socket.peer)) --found.in_hand;
        } else if (is_loopback(socket.peer)) {
            continue;  // From a proxy in the same pod, which has counted it.
        } else if (inbound) {
            found.in_hand += unanswered ? 1 : 0;
        } else if (socket.accepted) {  // Otherwise the program has closed it.
            auto& calls = found.calls[socket.peer];
            ++calls.open;
            calls.waiting += unanswered || socket.state == connecting ? 1 : 0;
            if (unanswered) calls.waited += socket.sent.since_data;
        }
    }
    found.in_hand = std::max<std::int64_t>(0, found.in_hand);
    seen_ = std::move(seen);
    return found;
}

}  // namespace peakproof::lab
