#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "support/units.hpp"

namespace peakproof::net {

/// A TCP connection that is always reading. Destroying it closes it.
class Socket {
public:
    /// Called only from EventLoop::wait, and never after on_closed. It may destroy the socket.
    class Listener {
    public:
        virtual void on_connected() = 0;
        /// `arrived` is when the last of them reached this machine, where the kernel noted that.
        virtual void on_bytes(std::string_view bytes, std::optional<Clock::time_point> arrived) = 0;
        virtual void on_closed(int error) = 0;  ///< An errno, or zero for an orderly end.

    protected:
        ~Listener() = default;
    };

    virtual ~Socket() = default;
    /// Only once connected. The bytes are copied, and leave by the next wait at the latest.
    virtual void send(std::string_view bytes) = 0;
    virtual int descriptor() const = 0;
};

/// Moves bytes for one thread. It must outlive its sockets.
class EventLoop {
public:
    /// Whether to ask the kernel when bytes arrive, which makes each read a little dearer.
    enum class Arrivals { untimed, timed };
    /// As `wanted`: no event ends the wait.
    static constexpr unsigned whole_time = 4096;

    virtual ~EventLoop() = default;

    /// Takes ownership of a non-blocking descriptor.
    virtual std::unique_ptr<Socket> adopt(int connecting, Socket::Listener& listener) = 0;

    /// Handles events, having waited at most `longest` for `wanted` of them. It may return sooner.
    virtual void wait(Duration longest, unsigned wanted) = 0;
};

std::unique_ptr<EventLoop> make_epoll_loop(EventLoop::Arrivals arrivals);
/// Null where the kernel is older than 6.1 or forbids io_uring, as container runtimes do by default.
std::unique_ptr<EventLoop> make_uring_loop(EventLoop::Arrivals arrivals);

}  // namespace peakproof::net
