#include "generators/net/event_loop.hpp"

#include <future>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "generators/net/dialer.hpp"
#include "tests/integration/generators/rig.hpp"

using namespace peakproof;
using namespace peakproof::testing;

namespace {

struct Receiver final : net::Socket::Listener {
    void on_connected() override { connected = true; }
    void on_bytes(std::string_view bytes, std::optional<Clock::time_point> arrived) override {
        received += bytes;
        latest = arrived;
    }
    void on_closed(int error) override { closed_with = error; }

    bool connected = false;
    std::string received;
    std::optional<Clock::time_point> latest;
    std::optional<int> closed_with;
};

}  // namespace

TEST_CASE("bytes that are read late carry the time at which they arrived") {
    const auto make_loop = GENERATE(&net::make_uring_loop, &net::make_epoll_loop);
    std::promise<Peer> accepted;
    const RawServer server([&](Peer& client) { accepted.set_value(std::move(client)); });
    // As in the generator, an io_uring gets a thread of its own.
    std::async(std::launch::async, [&] {
        auto loop = make_loop(net::EventLoop::Arrivals::timed);
        if (!loop) loop = net::make_epoll_loop(net::EventLoop::Arrivals::timed);
        Receiver receiver;
        const auto socket = net::Dialer("127.0.0.1", server.port(), 1h).dial(*loop, receiver).value();
        while (!receiver.connected) loop->wait(1s, 1);
        const auto peer = accepted.get_future().get();

        // The kernel takes a moment to begin its notes, and a read that is held up for long is not dated far back.
        bool dated_back = false;
        for (std::size_t sent = 1; sent < 1000 && !dated_back; ++sent) {
            const auto before = Clock::now();
            peer.send("x");
            const auto after = Clock::now();
            while (receiver.received.size() < sent) loop->wait(2ms, net::EventLoop::whole_time);
            CHECK(Clock::now() - after >= 2ms);
            CHECK(receiver.latest.value_or(before) >= before);
            dated_back = receiver.latest && receiver.latest <= after;
        }
        CHECK(dated_back);

        peer.send("end");
        peer.finish_sending();
        while (!receiver.closed_with) loop->wait(1s, 1);
        CHECK((receiver.received.ends_with("xend") && receiver.closed_with == 0));
    }).get();
}
