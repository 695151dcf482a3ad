// The least that a client can do: it sends the same bytes again as each answer comes, and reads and counts nothing.
#include <array>
#include <ctime>
#include <future>

#include <arpa/inet.h>
#include <liburing.h>
#include <netinet/tcp.h>

#include "support/descriptor.hpp"
#include "tests/bench/contest.hpp"

namespace peakproof::bench {
namespace {

constexpr std::string_view request = "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n";
constexpr unsigned buffer_count = 256;
constexpr unsigned buffer_size = 1024;

Descriptor connection_to(std::uint16_t port) {
    Descriptor socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    const int on = 1;
    checked(::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
    return socket;
}

class BareLoop {
public:
    BareLoop() {
        int error = io_uring_queue_init(1024, &ring_, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
        if (error == 0) offered_ = io_uring_setup_buf_ring(&ring_, buffer_count, 0, 0, &error);
        if (error < 0) throw std::system_error(-error, std::generic_category(), "io_uring");
        io_uring_register_ring_fd(&ring_);
        for (unsigned id = 0; id < buffer_count; ++id) offer(id);
    }
    BareLoop(const BareLoop&) = delete;
    BareLoop& operator=(const BareLoop&) = delete;
    ~BareLoop() {
        io_uring_free_buf_ring(&ring_, offered_, buffer_count, 0);
        io_uring_queue_exit(&ring_);
    }

    void start(int socket) {
        auto* entry = io_uring_get_sqe(&ring_);
        io_uring_prep_recv_multishot(entry, socket, nullptr, 0, 0);
        entry->flags |= IOSQE_BUFFER_SELECT;
        entry->buf_group = 0;
        entry->user_data = static_cast<std::uint64_t>(socket);
        send(socket);
    }

    /// Returns how many answers came. Over loopback a small answer comes in one piece.
    unsigned exchange(unsigned wanted) {
        io_uring_submit_and_wait(&ring_, wanted);
        unsigned answers = 0;
        for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring_, &done) == 0; ++answers) {
            if ((done->flags & IORING_CQE_F_MORE) == 0) throw std::runtime_error("the bare loop lost a connection");
            offer(done->flags >> IORING_CQE_BUFFER_SHIFT);
            send(static_cast<int>(done->user_data));
            io_uring_cqe_seen(&ring_, done);
        }
        return answers;
    }

private:
    void send(int socket) {
        auto* entry = io_uring_get_sqe(&ring_);
        io_uring_prep_send(entry, socket, request.data(), request.size(), MSG_NOSIGNAL);
        entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
    }

    void offer(unsigned id) {
        io_uring_buf_ring_add(offered_, buffers_[id].data(), buffer_size, static_cast<unsigned short>(id),
                              io_uring_buf_ring_mask(buffer_count), 0);
        io_uring_buf_ring_advance(offered_, 1);
    }

    io_uring ring_{};
    io_uring_buf_ring* offered_ = nullptr;
    std::vector<std::array<char, buffer_size>> buffers_{buffer_count};
};

}  // namespace

Measurement measure_floor(std::uint16_t port, int connections, int seconds) {
    const auto work = [=] {
        move_to(Core::measured);
        std::vector<Descriptor> sockets;
        BareLoop loop;
        for (int count = 0; count < connections; ++count) loop.start(sockets.emplace_back(connection_to(port)).get());
        Measurement measurement;
        // It sleeps until half have answered, which keeps the server busy and wakes it seldom.
        for (const auto end = Clock::now() + std::chrono::seconds(seconds); Clock::now() < end;)
            measurement.done += loop.exchange(static_cast<unsigned>(connections / 2));
        measurement.cpu_seconds = cpu_seconds_on(CLOCK_THREAD_CPUTIME_ID);
        return measurement;
    };
    return std::async(std::launch::async, work).get();
}

}  // namespace peakproof::bench
