#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>

#include <sys/socket.h>

#include "support/units.hpp"

namespace peakproof::net {

/// Reads the kernel's note of when a socket's bytes came in, so that they can be fetched later at no cost to accuracy.
class ArrivalReader {
public:
    static constexpr std::size_t note_bytes = CMSG_SPACE(sizeof(timespec));

    static void ask_for_notes(int socket) {
        const int yes = 1;
        ::setsockopt(socket, SOL_SOCKET, SO_TIMESTAMPNS, &yes, sizeof yes);
    }

    /// `note` is the control data of a recvmsg. A system clock that has been set cannot take the result far.
    std::optional<Clock::time_point> read(std::span<const char> note) const {
        if (note.size() < CMSG_LEN(sizeof(timespec))) return std::nullopt;
        timespec stamp{};
        std::memcpy(&stamp, note.data() + CMSG_LEN(0), sizeof stamp);
        const auto since_epoch = std::chrono::seconds(stamp.tv_sec) + std::chrono::nanoseconds(stamp.tv_nsec);
        const Clock::duration age = system_now_.time_since_epoch() - since_epoch;
        return age < 0s ? Clock::now() : now_ - std::min<Clock::duration>(age, 5ms);
    }

private:
    // In this order, a delay between the two readings can only make an answer seem later.
    std::chrono::system_clock::time_point system_now_ = std::chrono::system_clock::now();
    Clock::time_point now_ = Clock::now();
};

}  // namespace peakproof::net
