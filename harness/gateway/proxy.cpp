#include "harness/gateway/proxy.hpp"

#include <array>
#include <latch>
#include <list>
#include <thread>

#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include "generators/net/descriptor_limit.hpp"
#include "harness/gateway/conversation.hpp"
#include "harness/gateway/http2_relay.hpp"
#include "harness/gateway/link.hpp"
#include "support/every_address.hpp"

namespace peakproof::gateway {
namespace {

using Acceptor = asio::basic_socket_acceptor<tcp, Executor>;

constexpr std::size_t most_unanswered = 1024;
/// A client of HTTP/2 sends its preface as it connects. One that is silent for this long waits for another greeting.
constexpr Duration client_speaks_within = 5s;

/// A socket of both families shows an IPv4 client as ::ffff:10.0.0.1, which is not how its pod is known.
std::string plain_address(const asio::ip::address& address) {
    if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address.to_string();
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

/// Relays a link as HTTP/1.x or as bytes, or hands it over to HTTP/2. An end of stream is passed on; any error resets
/// both.
class Session : public std::enable_shared_from_this<Session> {
public:
    // User-provided, so the buffers stay untouched until traffic needs them.
    Session(Socket client, const Route& route, TimedGate& gate)
        : link_{std::move(client), Socket(gate.timer.get_executor()), route, gate},
          signal_(gate.timer.get_executor()),
          route_(route),
          gate_(gate),
          conversation_(route.http),
          protocol_(route.http ? Protocol::unknown : Protocol::other) {}

    void spawn(Task<> (Session::*work)()) {
        asio::co_spawn(link_.client.get_executor(), (this->*work)(),
                       [self = shared_from_this()](const std::exception_ptr& error) {
                           if (error) self->reset();
                       });
    }

    Task<> run() {
        link_.address = plain_address(link_.client.remote_endpoint().address());
        if (!link_.spared()) {
            gate_.note_client(link_.address);
            gate_.note_connection();
            if (!route_.http && (co_await admit() != 0 || gate_.impairer.refuses_connection())) co_return reset();
        }
        co_await connect();
        gate_.clients_by_port[link_.server.local_endpoint().port()] = link_.address;
        for (auto* socket : {&link_.client, &link_.server}) {
            socket->set_option(tcp::no_delay(true));
            socket->set_option(asio::socket_base::keep_alive(true));
            socket->non_blocking(true);
        }
        spawn(&Session::relay_responses);
        const auto opening = co_await read_opening();
        if (protocol_ == Protocol::unknown)
            protocol_ = opening.starts_with(http2_preface) ? Protocol::http2 : Protocol::other;
        signal_.cancel();
        if (protocol_ != Protocol::http2) co_return co_await relay_requests(opening);
        link_.server.cancel();
        relay_http2(std::move(link_), opening);
    }

private:
    // These two wait and then read, since Asio's own read would report the end of a stream only once.

    /// Reads for as long as the client's bytes may yet be HTTP/2's preface.
    Task<std::string_view> read_opening() {
        std::string_view opening;
        while (protocol_ == Protocol::unknown && opening.size() < http2_preface.size() &&
               http2_preface.starts_with(opening)) {
            co_await link_.client.async_wait(Socket::wait_read);
            Error error;
            const auto length = link_.client.read_some(asio::buffer(from_client_) + opening.size(), error);
            if (error == asio::error::eof) break;
            if (error && error != asio::error::would_block) throw boost::system::system_error(error);
            opening = {from_client_.data(), opening.size() + length};
        }
        co_return opening;
    }

    /// Some servers speak first. HTTP/2's greeting is left unread until the client shows what it speaks.
    Task<> await_protocol() {
        while (protocol_ == Protocol::unknown) {
            Error error;
            co_await link_.server.async_wait(Socket::wait_read, asio::redirect_error(error));
            if (protocol_ != Protocol::unknown) break;
            const auto length = link_.server.receive(asio::buffer(from_server_), Socket::message_peek, error);
            if (error == asio::error::would_block) continue;
            if (error && error != asio::error::eof) throw boost::system::system_error(error);
            if (may_be_http2_greeting({from_server_.data(), length}))
                co_await wait_for_signal(signal_, client_speaks_within);
            if (protocol_ == Protocol::unknown) protocol_ = Protocol::other;
        }
    }

    void note_if_untouched() {
        if (conversation_.opaque() && !link_.spared()) gate_.note_untouched(route_.upstream_port, untouched_in_);
    }

    Task<> connect() {
        Error error;
        const auto address = asio::ip::make_address(route_.upstream_host, error);
        std::vector<tcp::endpoint> endpoints{{address, route_.upstream_port}};
        if (error) {
            asio::ip::basic_resolver<tcp, Executor> resolver(link_.client.get_executor());
            const auto found =
                co_await resolver.async_resolve(route_.upstream_host, std::to_string(route_.upstream_port));
            endpoints.assign(found.begin(), found.end());
        }
        for (const auto& endpoint : endpoints) {
            link_.server.close();
            co_await link_.server.async_connect(endpoint, asio::redirect_error(error));
            if (!error) co_return;
        }
        throw boost::system::system_error(error);
    }

    /// Returns the status with which to refuse, or zero.
    Task<int> admit() {
        if (link_.spared()) co_return 0;
        if (conversation_.unanswered() >= most_unanswered) co_await wait_for_answers();
        gate_.note_seen(route_.upstream_port);
        const auto decision = gate_.admit(Clock::now());
        if (decision == Gate::Decision::queue) co_await wait_for_turn();
        co_return decision == Gate::Decision::reject ? 429 : 0;
    }

    /// Returns as `admit` does.
    Task<int> impair(Conversation::Piece piece) {
        const bool begins_exchange = piece.begins_request || conversation_.opaque();
        const auto fate =
            begins_exchange ? gate_.impairer.fate_of_exchange(piece.begins_request) : Impairer::Fate::pass;
        if (fate == Impairer::Fate::reset) throw std::runtime_error("a reset was asked for");
        if (fate == Impairer::Fate::error) co_return gate_.impairer.status();
        co_await link_.hold_up(piece.length, begins_exchange);
        co_return 0;
    }

    Task<> relay_requests(std::string_view opening) {
        int refusal = 0;
        for (Error error; !error;) {
            auto length = std::exchange(opening, {}).size();
            if (length == 0)
                length = co_await link_.client.async_read_some(asio::buffer(from_client_), asio::redirect_error(error));
            if (length > 0 && !link_.spared()) gate_.note_client(link_.address);
            for (std::string_view bytes(from_client_.data(), length); !bytes.empty();) {
                const auto piece = conversation_.from_client(bytes);
                note_if_untouched();
                if (piece.begins_request) refusal = co_await admit();
                if (refusal == 0 && link_.impaired()) refusal = co_await impair(piece);
                if (refusal == 0) {
                    conversation_.forwarded();
                    if (const auto rest = try_send(link_.server, bytes.substr(0, piece.length)); !rest.empty())
                        co_await send_all(link_.server, rest);
                } else if (conversation_.opaque()) {
                    co_return reset();
                } else if (conversation_.can_refuse()) {
                    co_await refuse(std::exchange(refusal, 0));
                    if (!conversation_.survives_refusal()) co_return close();
                }
                bytes.remove_prefix(piece.length);
            }
            if (error) pass_on(error, link_.server);
        }
    }

    Task<> relay_responses() {
        co_await await_protocol();
        if (protocol_ == Protocol::http2) co_return;
        for (Error error; !error;) {
            const auto length =
                co_await link_.server.async_read_some(asio::buffer(from_server_), asio::redirect_error(error));
            const std::string_view bytes(from_server_.data(), length);
            if (length > 0 && link_.impaired()) co_await link_.hold_up(length, false);
            if (const auto rest = try_send(link_.client, bytes); !rest.empty()) co_await send_all(link_.client, rest);
            if (const auto failures = conversation_.from_server(bytes); !link_.spared()) gate_.note_failures(failures);
            if (length > 0) note_if_untouched();
            if (error) pass_on(error, link_.client);
            signal_.cancel();
        }
        server_ended_ = true;
    }

    // Responses keep the order of their requests.
    Task<> refuse(int status) {
        co_await wait_for_answers();
        const auto refusal = conversation_.refusal(status, gate_.retry_after());
        co_await send_all(link_.client, refusal);
    }

    Task<> wait_for_answers() {
        while (conversation_.unanswered() > 0) {
            if (server_ended_ || conversation_.opaque() || !link_.client.is_open())
                throw std::runtime_error("no answer will come");
            co_await wait_for_signal(signal_, 1s);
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
            if (link_.client_left()) {
                gate_.leave(ticket);
                throw std::runtime_error("the client left");
            }
            co_await wait_for_signal(signal_, 250ms);
        }
    }

    void pass_on(Error error, Socket& other) {
        if (error != asio::error::eof) return reset();
        other.shutdown(Socket::shutdown_send);
    }

    void reset() {
        link_.reset();
        signal_.cancel();
    }

    void close() {
        link_.close();
        signal_.cancel();
    }

    enum class Protocol : std::uint8_t { unknown, http2, other };

    Link link_;
    Timer signal_;  ///< Cancelled to wake the request side, or the other while the protocol is unknown.
    const Route& route_;
    TimedGate& gate_;
    Conversation conversation_;
    Protocol protocol_;
    std::uint64_t untouched_in_ = 0;  ///< The last of the gate's counts that holds this connection.
    bool server_ended_ = false;
    std::array<char, read_size> from_client_, from_server_;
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
        thread_ = std::jthread([this, work = asio::make_work_guard(context_)] { serve(); });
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
    // Waking costs as much as relaying. So while many connections are busy, it lets their work gather for a moment.
    void serve() {
        constexpr std::size_t busy = 8;
        constexpr Duration gathering = 200us;
        while (!context_.stopped()) {
            if (context_.poll() >= busy) {
                std::this_thread::sleep_for(gathering);
            } else {
                context_.run_one();
            }
        }
    }

    void listen(const Route& route) try {
        const tcp::endpoint endpoint(asio::ip::make_address(route.address.empty() ? every_address() : route.address),
                                     route.listen_port);
        auto& acceptor = acceptors_.emplace_back(context_.get_executor(), endpoint.protocol());
        acceptor.set_option(Acceptor::reuse_address(true));
        if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
        acceptor.bind(endpoint);
        acceptor.listen();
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
