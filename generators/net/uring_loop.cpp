#include <list>

#include <liburing.h>
#include <poll.h>

#include "generators/net/arrival.hpp"
#include "generators/net/dialer.hpp"
#include "generators/net/event_loop.hpp"
#include "support/descriptor.hpp"

namespace peakproof::net {
namespace {

constexpr unsigned ring_entries = 1024;
constexpr unsigned buffer_count = 128;
constexpr unsigned buffer_size = (32 << 10) + 320;  // Off a power of two, so that buffers share no cache sets.

/// Lives on, after its Socket is gone, until the kernel has finished with it.
struct Stream {
    Descriptor socket;
    Socket::Listener* listener = nullptr;
    std::string sending, unsent;
    int references = 1;  ///< The Socket, and each operation under way.
    std::list<Stream>::iterator place;
};

/// Kept in the low bits of the stream's address.
enum class Operation : std::uint64_t { connect, receive, send };
constexpr std::uint64_t operation_bits = 3;

class UringLoop final : public EventLoop {
public:
    UringLoop(const io_uring& ring, Arrivals arrivals) : ring_(ring), timed_(arrivals == Arrivals::timed) {}

    ~UringLoop() override {
        while (!streams_.empty()) wait(10ms, 1);
        if (offered_ != nullptr) io_uring_free_buf_ring(&ring_, offered_, buffer_count, 0);
        io_uring_queue_exit(&ring_);
    }

    bool offer_buffers() {
        int error = 0;
        offered_ = io_uring_setup_buf_ring(&ring_, buffer_count, 0, 0, &error);
        if (offered_ == nullptr) return false;
        for (unsigned id = 0; id < buffer_count; ++id) offer(id);
        return true;
    }

    std::unique_ptr<Socket> adopt(int connecting, Socket::Listener& listener) override {
        if (timed_) ArrivalReader::ask_for_notes(connecting);
        auto& stream = streams_.emplace_front(Descriptor(connecting), &listener);
        stream.place = streams_.begin();
        io_uring_prep_poll_add(prepare(stream, Operation::connect), connecting, POLLOUT);
        return std::make_unique<Handle>(*this, stream);
    }

    void wait(Duration longest, unsigned wanted) override {
        __kernel_timespec timeout{.tv_sec = longest / 1s, .tv_nsec = (longest % 1s) / 1ns};
        io_uring_cqe* completion = nullptr;
        // Each send completes at once, which is no reason to wake.
        const unsigned completions = wanted + std::exchange(fresh_sends_, 0);
        check(longest > Duration{}
                  ? io_uring_submit_and_wait_timeout(&ring_, &completion, completions, &timeout, nullptr)
                  : io_uring_submit_and_get_events(&ring_));
        if (timed_) arrival_ = {};
        for (auto left = io_uring_cq_ready(&ring_); left > 0 && io_uring_peek_cqe(&ring_, &completion) == 0; --left) {
            const auto [data, result, flags] = std::tuple(completion->user_data, completion->res, completion->flags);
            io_uring_cqe_seen(&ring_, completion);
            auto& stream = *std::bit_cast<Stream*>(data & ~operation_bits);
            complete(stream, Operation(data & operation_bits), result, flags);
            if ((flags & IORING_CQE_F_MORE) == 0) release(stream);
        }
    }

private:
    class Handle final : public Socket {
    public:
        Handle(UringLoop& loop, Stream& stream) : loop_(loop), stream_(stream) {}
        ~Handle() override {
            stream_.listener = nullptr;
            ::shutdown(stream_.socket.get(), SHUT_RDWR);  // Ends every operation on it.
            loop_.release(stream_);
        }

        int descriptor() const override { return stream_.socket.get(); }

        void send(std::string_view bytes) override {
            stream_.unsent += bytes;
            if (stream_.sending.empty()) loop_.start_sending(stream_);
        }

    private:
        UringLoop& loop_;
        Stream& stream_;
    };

    static void check(int result) {
        if (result >= 0 || result == -ETIME || result == -EINTR || result == -EAGAIN || result == -EBUSY) return;
        throw std::system_error(-result, std::generic_category(), "io_uring");
    }

    io_uring_sqe* prepare(Stream& stream, Operation operation) {
        io_uring_sqe* entry = nullptr;
        while ((entry = io_uring_get_sqe(&ring_)) == nullptr) check(io_uring_submit(&ring_));
        entry->user_data = std::bit_cast<std::uint64_t>(&stream) | std::to_underlying(operation);
        ++stream.references;
        return entry;
    }

    void start_receiving(Stream& stream) {
        auto* entry = prepare(stream, Operation::receive);
        if (timed_) {
            io_uring_prep_recvmsg_multishot(entry, stream.socket.get(), &layout_, 0);
        } else {
            io_uring_prep_recv_multishot(entry, stream.socket.get(), nullptr, 0, 0);
        }
        entry->flags |= IOSQE_BUFFER_SELECT;
        entry->buf_group = 0;
    }

    void start_sending(Stream& stream) {
        stream.sending.swap(stream.unsent);
        io_uring_prep_send(prepare(stream, Operation::send), stream.socket.get(), stream.sending.data(),
                           stream.sending.size(), MSG_WAITALL | MSG_NOSIGNAL);
        ++fresh_sends_;
    }

    void complete(Stream& stream, Operation operation, int result, unsigned flags) {
        if (operation == Operation::receive) return received(stream, result, flags);
        if (stream.listener == nullptr) return;
        if (operation == Operation::connect) {
            if (const int error = connect_result(stream.socket.get())) return end(stream, error);
            start_receiving(stream);
            stream.listener->on_connected();
        } else if (std::cmp_equal(result, stream.sending.size())) {
            // A failed send is left for the receive to report: the server may have answered before it closed.
            stream.sending.clear();
            if (!stream.unsent.empty()) start_sending(stream);
        }
    }

    void received(Stream& stream, int result, unsigned flags) {
        if ((flags & IORING_CQE_F_BUFFER) != 0) {
            const unsigned id = flags >> IORING_CQE_BUFFER_SHIFT;
            if (result > 0) result = deliver(stream, buffer(id), result);
            offer(id);
        }
        if (stream.listener == nullptr || (flags & IORING_CQE_F_MORE) != 0) return;
        if (result > 0 || result == -ENOBUFS) return start_receiving(stream);
        end(stream, -result);
    }

    /// Returns how many bytes of the stream the buffer held, which is none at its end.
    int deliver(Stream& stream, char* filled, int length) {
        std::string_view bytes(filled, static_cast<std::size_t>(length));
        std::optional<Clock::time_point> arrived;
        if (timed_) {
            const auto* head = io_uring_recvmsg_validate(filled, length, &layout_);
            arrived = arrival_.read({filled + sizeof *head, head->controllen});
            bytes.remove_prefix(sizeof *head + layout_.msg_controllen);
        }
        if (bytes.empty()) return 0;
        if (stream.listener != nullptr) {
            stream.listener->on_bytes(bytes, arrived);
        } else {
            // Closing with these bytes unread would have reset the connection. Without that, a server that has
            // filled the window waits on it for a minute.
            const linger reset{.l_onoff = 1};
            ::setsockopt(stream.socket.get(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
        }
        return static_cast<int>(bytes.size());
    }

    static void end(Stream& stream, int error) { std::exchange(stream.listener, nullptr)->on_closed(error); }

    void release(Stream& stream) {
        if (--stream.references == 0) streams_.erase(stream.place);
    }

    char* buffer(unsigned id) { return buffers_->data() + std::size_t{id} * buffer_size; }

    void offer(unsigned id) {
        io_uring_buf_ring_add(offered_, buffer(id), buffer_size, static_cast<unsigned short>(id),
                              io_uring_buf_ring_mask(buffer_count), 0);
        io_uring_buf_ring_advance(offered_, 1);
    }

    using Buffers = std::array<char, std::size_t{buffer_count} * buffer_size>;

    io_uring ring_;
    bool timed_;
    msghdr layout_{.msg_controllen = ArrivalReader::note_bytes};
    ArrivalReader arrival_;
    io_uring_buf_ring* offered_ = nullptr;
    std::unique_ptr<Buffers> buffers_ = std::make_unique_for_overwrite<Buffers>();
    std::list<Stream> streams_;
    unsigned fresh_sends_ = 0;
};

}  // namespace

std::unique_ptr<EventLoop> make_uring_loop(EventLoop::Arrivals arrivals) {
    io_uring ring{};
    // Deferred work runs only when this thread asks for completions, so arriving packets do not interrupt it.
    io_uring_params parameters{.cq_entries = 8 * ring_entries,
                               .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                                        IORING_SETUP_SUBMIT_ALL};
    if (io_uring_queue_init_params(ring_entries, &ring, &parameters) < 0) return nullptr;
    io_uring_register_ring_fd(&ring);
    auto loop = std::make_unique<UringLoop>(ring, arrivals);
    return loop->offer_buffers() ? std::move(loop) : nullptr;
}

}  // namespace peakproof::net
