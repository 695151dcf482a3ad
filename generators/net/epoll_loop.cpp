#include <array>
#include <thread>

#include <poll.h>
#include <sys/epoll.h>

#include "generators/net/arrival.hpp"
#include "generators/net/dialer.hpp"
#include "generators/net/event_loop.hpp"
#include "support/descriptor.hpp"

namespace peakproof::net {
namespace {

// Not Asio's reactor, which takes two reads for each answer and cannot tell when it arrived.
class EpollLoop final : public EventLoop {
public:
    explicit EpollLoop(Arrivals arrivals) : arrivals_(arrivals) {}

    std::unique_ptr<Socket> adopt(int connecting, Socket::Listener& listener) override {
        if (arrivals_ == Arrivals::timed) ArrivalReader::ask_for_notes(connecting);
        return std::make_unique<Stream>(*this, Descriptor(connecting), listener);
    }

    void wait(Duration longest, unsigned wanted) override {
        constexpr unsigned worth_a_sleep = 8;
        if (wanted == whole_time) {
            std::this_thread::sleep_for(longest);
        } else if (wanted >= worth_a_sleep) {
            // epoll cannot wait for several events, but it can be asked less often.
            if (handle_ready() >= wanted) return;
            std::this_thread::sleep_for(longest / 2);
        } else if (longest > Duration{}) {
            // epoll_wait's own time-out is in whole milliseconds.
            pollfd any{.fd = epoll_.get(), .events = POLLIN};
            const timespec timeout{.tv_sec = longest / 1s, .tv_nsec = (longest % 1s) / 1ns};
            if (::ppoll(&any, 1, &timeout, nullptr) == 0) return;
        }
        handle_ready();
    }

private:
    class Stream final : public Socket {
    public:
        Stream(EpollLoop& loop, Descriptor socket, Listener& listener)
            : loop_(loop), socket_(std::move(socket)), listener_(listener) {
            watch(EPOLL_CTL_ADD, EPOLLOUT);
        }

        ~Stream() override {
            stop_watching();
            for (auto& event : loop_.unhandled_) {
                if (event.data.ptr == this) event.data.ptr = nullptr;
            }
        }

        int descriptor() const override { return socket_.get(); }

        void send(std::string_view bytes) override {
            if (unsent_.empty()) {
                unsent_ = bytes.substr(write_some(bytes));
                if (!unsent_.empty()) watch(EPOLL_CTL_MOD, EPOLLIN | EPOLLOUT);
            } else {
                unsent_ += bytes;
            }
        }

        /// Calls the listener last, as it may destroy this.
        void handle(std::uint32_t events, const ArrivalReader& arrival) {
            if (!std::exchange(connected_, true)) {
                if (const int error = connect_result(socket_.get())) return end(error);
                watch(EPOLL_CTL_MOD, EPOLLIN);
                return listener_.on_connected();
            }
            if ((events & EPOLLOUT) != 0) {
                unsent_.erase(0, write_some(unsent_));
                if (unsent_.empty()) watch(EPOLL_CTL_MOD, EPOLLIN);
            }
            if (events != EPOLLOUT) read_some(arrival);
        }

    private:
        // A failed write is left for the read to report: the server may have answered before it closed.
        std::size_t write_some(std::string_view bytes) {
            const auto written = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
            if (written >= 0) return static_cast<std::size_t>(written);
            return errno == EAGAIN ? 0 : bytes.size();
        }

        // Once only, or a body that never ends would keep the loop from its schedule.
        void read_some(const ArrivalReader& arrival) {
            std::array<char, ArrivalReader::note_bytes> note;
            iovec room{loop_.incoming_.data(), loop_.incoming_.size()};
            msghdr message{.msg_iov = &room, .msg_iovlen = 1, .msg_control = note.data()};
            const bool timed = loop_.arrivals_ == Arrivals::timed;
            if (timed) message.msg_controllen = note.size();
            const auto length =
                timed ? ::recvmsg(socket_.get(), &message, 0) : ::recv(socket_.get(), room.iov_base, room.iov_len, 0);
            if (length > 0) {
                listener_.on_bytes({loop_.incoming_.data(), static_cast<std::size_t>(length)},
                                   arrival.read({note.data(), message.msg_controllen}));
            } else if (length == 0 || errno != EAGAIN) {
                end(length == 0 ? 0 : errno);
            }
        }

        void end(int error) {
            stop_watching();
            listener_.on_closed(error);
        }

        void watch(int change, std::uint32_t events) {
            epoll_event wanted{.events = events, .data = {.ptr = this}};
            checked(::epoll_ctl(loop_.epoll_.get(), change, socket_.get(), &wanted), "epoll_ctl");
        }

        void stop_watching() { ::epoll_ctl(loop_.epoll_.get(), EPOLL_CTL_DEL, socket_.get(), nullptr); }

        EpollLoop& loop_;
        Descriptor socket_;
        Listener& listener_;
        std::string unsent_;
        bool connected_ = false;
    };

    std::size_t handle_ready() {
        const int count = ::epoll_wait(epoll_.get(), events_.data(), static_cast<int>(events_.size()), 0);
        if (count <= 0) return 0;
        const ArrivalReader arrival;
        for (unhandled_ = std::span(events_).first(static_cast<std::size_t>(count)); !unhandled_.empty();) {
            const epoll_event event = unhandled_.front();
            unhandled_ = unhandled_.subspan(1);
            if (event.data.ptr != nullptr) static_cast<Stream*>(event.data.ptr)->handle(event.events, arrival);
        }
        return static_cast<std::size_t>(count);
    }

    Arrivals arrivals_;
    Descriptor epoll_{checked(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")};
    std::array<epoll_event, 1024> events_{};
    std::span<epoll_event> unhandled_;
    std::array<char, 128 << 10> incoming_{};
};

}  // namespace

std::unique_ptr<EventLoop> make_epoll_loop(EventLoop::Arrivals arrivals) {
    return std::make_unique<EpollLoop>(arrivals);
}

}  // namespace peakproof::net
