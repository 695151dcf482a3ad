#include "harness/gateway/proxy.hpp"

#include <array>
#include <latch>
#include <list>
#include <map>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <fmt/format.h>
#include <poll.h>

#include "generators/net/descriptor_limit.hpp"
#include "harness/gateway/conversation.hpp"
#include "harness/gateway/gate.hpp"
#include "harness/gateway/impairer.hpp"

namespace peakproof::gateway {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using Error = boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
template <class T = void>
using Task = asio::awaitable<T, Executor>;

constexpr std::size_t most_unanswered = 1024;

/// What all sessions share: the gate with the timer that serves its queue, and the impairment.
struct TimedGate : Gate {
    explicit TimedGate(const Executor& executor) : timer(executor) {}

    void serve_queue() {
        const auto again = serve(Clock::now());
        if (!again) return;
        timer.expires_at(*again);
        timer.async_wait([this](Error cancelled) {
            if (!cancelled) serve_queue();
        });
    }

    Timer timer;
    Impairer impairer;
    std::set<std::string> spared;
    /// By the port of our own end. One stays until its port is used again, as a server may be slow to see a hang-up.
    std::map<std::uint16_t, std::string> clients_by_port;
};

/// A client's connection and its twin to the server. An end of stream is passed on; any error resets both.
class Session : public std::enable_shared_from_this<Session> {
public:
    // User-provided, so the buffers stay untouched until traffic needs them.
    Session(Socket client, const Route& route, TimedGate& gate)
        : client_(std::move(client)),
          server_(client_.get_executor()),
          signal_(client_.get_executor()),
          route_(route),
          gate_(gate),
          conversation_(route.http) {}

    void spawn(Task<> (Session::*work)()) {
        asio::co_spawn(client_.get_executor(), (this->*work)(),
                       [self = shared_from_this()](const std::exception_ptr& error) {
                           if (error) self->reset();
                       });
    }

    Task<> run() {
        address_ = client_.remote_endpoint().address().to_string();
        if (!spared()) {
            gate_.note_client(address_);
            gate_.note_connection();
            if (!route_.http && (co_await admit() != 0 || gate_.impairer.refuses_connection())) co_return reset();
        }
        co_await connect();
        gate_.clients_by_port[server_.local_endpoint().port()] = address_;
        for (auto* socket : {&client_, &server_}) {
            socket->set_option(tcp::no_delay(true));
            socket->set_option(asio::socket_base::keep_alive(true));
            socket->non_blocking(true);
        }
        spawn(&Session::relay_responses);
        co_await relay_requests();
    }

private:
    Task<> connect() {
        Error error;
        const auto address = asio::ip::make_address(route_.upstream_host, error);
        std::vector<tcp::endpoint> endpoints{{address, route_.upstream_port}};
        if (error) {
            asio::ip::basic_resolver<tcp, Executor> resolver(client_.get_executor());
            const auto found =
                co_await resolver.async_resolve(route_.upstream_host, std::to_string(route_.upstream_port));
            endpoints.assign(found.begin(), found.end());
        }
        for (const auto& endpoint : endpoints) {
            server_.close();
            co_await server_.async_connect(endpoint, asio::redirect_error(error));
            if (!error) co_return;
        }
        throw boost::system::system_error(error);
    }

    /// Returns the status with which to refuse, or zero.
    Task<int> admit() {
        if (spared()) co_return 0;
        if (conversation_.unanswered() >= most_unanswered) co_await wait_for_answers();
        const auto decision = gate_.admit(Clock::now());
        if (decision == Gate::Decision::queue) co_await wait_for_turn();
        co_return decision == Gate::Decision::reject ? 429 : 0;
    }

    bool spared() const { return !gate_.spared.empty() && gate_.spared.contains(address_); }
    bool impaired() const { return gate_.impairer.active() && !spared(); }

    /// Returns as `admit` does.
    Task<int> impair(Conversation::Piece piece) {
        const bool begins_exchange = piece.begins_request || conversation_.opaque();
        const auto fate =
            begins_exchange ? gate_.impairer.fate_of_exchange(piece.begins_request) : Impairer::Fate::pass;
        if (fate == Impairer::Fate::reset) throw std::runtime_error("a reset was asked for");
        if (fate == Impairer::Fate::error) co_return gate_.impairer.status();
        co_await hold_up(piece.length, begins_exchange);
        co_return 0;
    }

    Task<> hold_up(std::size_t bytes, bool begins_exchange) {
        const auto generation = gate_.impairer.generation();
        const auto release = gate_.impairer.release_of(bytes, begins_exchange, Clock::now());
        for (Timer timer(client_.get_executor());
             generation == gate_.impairer.generation() && Clock::now() < release;) {
            // Else a long black hole would keep every connection that its clients have given up on.
            if (release == Clock::time_point::max() && client_left()) throw std::runtime_error("the client left");
            timer.expires_at(std::min(release, Clock::now() + 100ms));
            co_await timer.async_wait();
        }
    }

    bool client_left() {
        pollfd hang_up{.fd = client_.native_handle(), .events = POLLRDHUP};
        return !client_.is_open() || ::poll(&hang_up, 1, 0) > 0;
    }

    Task<> relay_requests() {
        int refusal = 0;
        for (Error error; !error;) {
            const auto length =
                co_await client_.async_read_some(asio::buffer(from_client_), asio::redirect_error(error));
            if (length > 0 && !spared()) gate_.note_client(address_);
            for (std::string_view bytes(from_client_.data(), length); !bytes.empty();) {
                const auto piece = conversation_.from_client(bytes);
                if (piece.begins_request) refusal = co_await admit();
                if (refusal == 0 && impaired()) refusal = co_await impair(piece);
                if (refusal == 0) {
                    conversation_.forwarded();
                    if (const auto rest = try_send(server_, bytes.substr(0, piece.length)); !rest.empty())
                        co_await send(server_, rest);
                } else if (conversation_.opaque()) {
                    co_return reset();
                } else if (conversation_.can_refuse()) {
                    co_await refuse(std::exchange(refusal, 0));
                    if (!conversation_.survives_refusal()) co_return close();
                }
                bytes.remove_prefix(piece.length);
            }
            if (error) pass_on(error, server_);
        }
    }

    Task<> relay_responses() {
        for (Error error; !error;) {
            const auto length =
                co_await server_.async_read_some(asio::buffer(from_server_), asio::redirect_error(error));
            const std::string_view bytes(from_server_.data(), length);
            if (length > 0 && impaired()) co_await hold_up(length, false);
            if (const auto rest = try_send(client_, bytes); !rest.empty()) co_await send(client_, rest);
            if (const auto failures = conversation_.from_server(bytes); !spared()) gate_.note_failures(failures);
            if (error) pass_on(error, client_);
            signal_.cancel();
        }
        server_ended_ = true;
    }

    // Responses keep the order of their requests.
    Task<> refuse(int status) {
        co_await wait_for_answers();
        const auto refusal = conversation_.refusal(status, gate_.retry_after());
        co_await send(client_, refusal);
    }

    Task<> wait_for_answers() {
        while (conversation_.unanswered() > 0) {
            if (server_ended_ || conversation_.opaque() || !client_.is_open())
                throw std::runtime_error("no answer will come");
            co_await wait_for_signal(1s);
        }
    }

    // A client that gives up leaves the queue, and spends no token.
    Task<> wait_for_turn() {
        bool admitted = false;
        const auto ticket = gate_.join([&] {
            admitted = true;
            signal_.cancel();
        });
        gate_.serve_queue();
        while (!admitted) {
            if (client_left()) {
                gate_.leave(ticket);
                throw std::runtime_error("the client left");
            }
            co_await wait_for_signal(250ms);
        }
    }

    Task<> wait_for_signal(Duration longest) {
        Error signalled;
        signal_.expires_after(longest);
        co_await signal_.async_wait(asio::redirect_error(signalled));
    }

    /// Returns what is left. Nearly always that is nothing, and no coroutine is needed.
    static std::string_view try_send(Socket& socket, std::string_view bytes) {
        Error met_again_by_send;
        return bytes.substr(socket.write_some(asio::buffer(bytes), met_again_by_send));
    }

    static Task<> send(Socket& socket, std::string_view bytes) {
        while (!bytes.empty()) bytes.remove_prefix(co_await socket.async_write_some(asio::buffer(bytes)));
    }

    void pass_on(Error error, Socket& other) {
        if (error != asio::error::eof) return reset();
        other.shutdown(Socket::shutdown_send);
    }

    void reset() {
        Error already_closed;
        for (auto* socket : {&client_, &server_})
            std::ignore = socket->set_option(Socket::linger(true, 0), already_closed);
        close();
    }

    void close() {
        client_.close();
        server_.close();
        signal_.cancel();
    }

    Socket client_;
    Socket server_;
    Timer signal_;  ///< Cancelled to wake the request side.
    const Route& route_;
    TimedGate& gate_;
    Conversation conversation_;
    std::string address_;
    bool server_ended_ = false;
    std::array<char, 32 << 10> from_client_, from_server_;
};

Task<> accept_forever(Acceptor& acceptor, Route route, TimedGate& gate) {
    for (Timer pause(acceptor.get_executor());;) {
        Error error;
        Socket client(acceptor.get_executor());
        co_await acceptor.async_accept(client, asio::redirect_error(error));
        if (!error) {
            std::make_shared<Session>(std::move(client), route, gate)->spawn(&Session::run);
            continue;
        }
        pause.expires_after(10ms);  // Out of descriptors: trying again at once would spin.
        co_await pause.async_wait(asio::redirect_error(error));
    }
}

}  // namespace

class Proxy::Implementation {
public:
    explicit Implementation(const std::vector<Route>& routes) {
        net::raise_descriptor_limit();
        for (const auto& route : routes) listen(route);
        thread_ = std::jthread([this, work = asio::make_work_guard(context_)] { context_.run(); });
    }
    ~Implementation() { context_.stop(); }

    std::uint16_t port(std::size_t route) const { return ports_.at(route); }

    /// Runs `use` on the proxy's thread, and waits for it.
    void with_gate(const std::function<void(TimedGate&)>& use) {
        const auto done = std::make_shared<std::latch>(1);
        asio::post(context_, [&, done] {
            use(gate_);
            done->count_down();
        });
        done->wait();
    }

private:
    void listen(const Route& route) try {
        auto& acceptor = acceptors_.emplace_back(
            context_.get_executor(), tcp::endpoint(asio::ip::make_address(route.address), route.listen_port));
        ports_.push_back(acceptor.local_endpoint().port());
        asio::co_spawn(context_.get_executor(), accept_forever(acceptor, route, gate_),
                       [](const std::exception_ptr& error) {
                           if (error) std::rethrow_exception(error);
                       });
    } catch (const boost::system::system_error& error) {
        throw std::runtime_error(
            fmt::format("cannot listen on {}:{}: {}", route.address, route.listen_port, error.code().message()));
    }

    asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
    TimedGate gate_{context_.get_executor()};
    std::list<Acceptor> acceptors_;
    std::vector<std::uint16_t> ports_;
    std::jthread thread_;
};

Proxy::Proxy(const std::vector<Route>& routes) : implementation_(std::make_unique<Implementation>(routes)) {}
Proxy::~Proxy() = default;

std::uint16_t Proxy::port(std::size_t route) const {
    return implementation_->port(route);
}

void Proxy::set_throttle(std::optional<Throttle> throttle) {
    implementation_->with_gate([&](TimedGate& gate) {
        gate.set_throttle(throttle, Clock::now());
        gate.serve_queue();
    });
}

void Proxy::set_impairment(std::optional<Impairment> impairment) {
    implementation_->with_gate([&](TimedGate& gate) { gate.impairer.set(impairment); });
}

void Proxy::spare(std::set<std::string> addresses) {
    implementation_->with_gate([&](TimedGate& gate) { gate.spared = std::move(addresses); });
}

std::vector<std::string> Proxy::clients_behind(const std::vector<std::uint16_t>& ports) {
    std::vector<std::string> clients;
    implementation_->with_gate([&](TimedGate& gate) {
        for (const auto port : ports)
            clients.push_back(gate.clients_by_port.contains(port) ? gate.clients_by_port.at(port) : "");
    });
    return clients;
}

Counts Proxy::take_counts() {
    Counts counts;
    implementation_->with_gate([&](TimedGate& gate) {
        counts = gate.take_counts();
        counts.impaired = gate.impairer.take_count();
    });
    return counts;
}

}  // namespace peakproof::gateway
