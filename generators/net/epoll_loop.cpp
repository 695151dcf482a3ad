#include <array>
#include <thread>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "generators/net/dialer.hpp"
#include "generators/net/event_loop.hpp"

namespace peakproof::net {
namespace {

namespace asio = boost::asio;
using Error = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Protocol = asio::generic::stream_protocol;

/// Lives on, after its Socket is gone, until its last handler has run.
struct Stream : std::enable_shared_from_this<Stream> {
    Stream(asio::io_context& context, Socket::Listener& owner) : socket(context), listener(&owner) {}

    void await_connection() {
        socket.async_wait(asio::socket_base::wait_write, [this, self = shared_from_this()](Error) {
            if (listener == nullptr) return;
            if (const int error = connect_result(socket.native_handle())) return end(error);
            read();
            listener->on_connected();
        });
    }

    // Asio reads again after each short read. reactor.reset_edge_on_partial_read would save that call, but it
    // misses a close that arrives together with the last bytes.
    void read() {
        socket.async_read_some(asio::buffer(incoming),
                               [this, self = shared_from_this()](Error error, std::size_t length) {
                                   if (error) return end(error == asio::error::eof ? 0 : error.value());
                                   if (listener != nullptr) listener->on_bytes({incoming.data(), length});
                                   if (listener != nullptr) read();
                               });
    }

    // A failed write is left for the read to report: the server may have answered before it closed.
    void send(std::string_view bytes) {
        if (!unsent.empty()) {
            unsent += bytes;
            return;
        }
        Error error;
        unsent = bytes.substr(socket.write_some(asio::buffer(bytes), error));
        if (unsent.empty() || (error && error != asio::error::would_block)) return;
        socket.async_wait(asio::socket_base::wait_write, [this, self = shared_from_this()](Error) {
            if (listener != nullptr) send(std::exchange(unsent, {}));
        });
    }

    void end(int error) {
        if (listener != nullptr) std::exchange(listener, nullptr)->on_closed(error);
    }

    asio::basic_stream_socket<Protocol, Executor> socket;
    Socket::Listener* listener;
    std::string unsent;
    std::array<char, 32 << 10> incoming;  ///< Left untouched, so that only what is used takes memory.
};

class EpollSocket final : public Socket {
public:
    explicit EpollSocket(std::shared_ptr<Stream> stream) : stream_(std::move(stream)) {}
    ~EpollSocket() override {
        Error ignored;
        stream_->listener = nullptr;
        std::ignore = stream_->socket.close(ignored);
    }

    void send(std::string_view bytes) override { stream_->send(bytes); }

private:
    std::shared_ptr<Stream> stream_;
};

class EpollLoop final : public EventLoop {
public:
    std::unique_ptr<Socket> adopt(int connecting, Socket::Listener& listener) override {
        auto stream = std::make_shared<Stream>(context_, listener);
        stream->socket.assign(Protocol(AF_UNSPEC, IPPROTO_TCP), connecting);
        stream->socket.non_blocking(true);
        stream->await_connection();
        return std::make_unique<EpollSocket>(std::move(stream));
    }

    void wait(Duration longest, unsigned wanted) override {
        constexpr unsigned worth_a_sleep = 8;
        if (wanted >= worth_a_sleep) {
            // epoll cannot wait for several events, but it can be asked less often.
            if (run_ready() < wanted) std::this_thread::sleep_for(longest / 2);
        } else if (longest > Duration{}) {
            wake_by(Clock::now() + longest);
            context_.run_one();
        }
        run_ready();
    }

private:
    // Bounded, or a body that never ends would keep the loop from its schedule.
    unsigned run_ready() {
        unsigned handled = 0;
        while (handled < 1024 && context_.poll_one() > 0) ++handled;
        return handled;
    }

    void wake_by(Clock::time_point deadline) {
        if (timer_armed_ && timer_.expiry() <= deadline) return;
        timer_armed_ = true;
        timer_.expires_at(deadline);
        timer_.async_wait([this](Error replaced) {
            if (!replaced) timer_armed_ = false;
        });
    }

    asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
    asio::executor_work_guard<Executor> never_out_of_work_{context_.get_executor()};
    asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer_{context_};
    bool timer_armed_ = false;
};

}  // namespace

std::unique_ptr<EventLoop> make_epoll_loop() {
    return std::make_unique<EpollLoop>();
}

}  // namespace peakproof::net
