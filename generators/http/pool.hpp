#pragma once

#include <list>
#include <variant>

#include "generators/generator.hpp"
#include "generators/http/protocol.hpp"
#include "generators/net/dialer.hpp"
#include "generators/net/tls.hpp"
#include "model/load/http_load.hpp"
#include "model/load/random.hpp"

namespace peakproof::http {

/// The connections to one server: opened on demand, used in rotation, and retired when old or surplus.
class Pool {
public:
    class Connection;

    struct Outcome {
        Failure failure = Failure::none;
        Clock::time_point connected_at;
        bool first_answer = false;                    ///< On its connection.
        std::optional<Clock::time_point> arrived_at;  ///< Of the answer's last bytes, where the kernel noted that.
    };

    class Listener {
    public:
        virtual void on_outcome(Exchange& exchange, const Outcome& outcome) = 0;

    protected:
        ~Listener() = default;
    };

    /// Why a request has to wait.
    enum class Obstacle { all_busy, not_accepted, own_resources };

    /// A connection with room; or the failure that connecting met at once; or an obstacle.
    using Offer = std::variant<Connection*, Failure, Obstacle>;

    Pool(const HttpLoad& load, const LoadContext& context, net::EventLoop::Arrivals arrivals, Listener& listener);
    ~Pool();

    Offer find_connection(Clock::time_point now);
    void start(Connection& connection, Exchange& exchange, Clock::time_point now);
    void cancel(Connection& connection, Exchange& exchange);

    /// Sends what was started, then waits as EventLoop::wait does.
    void wait(Duration longest, unsigned wanted);
    /// Whether, since the last call, anything happened that would have been slowed or mistimed by being left unread
    /// for a while: a handshake, a transfer that may fill a socket's buffer, or bytes with no time of arrival.
    bool take_need_for_attention() { return std::exchange(needs_attention_, false) || connecting_ > 0; }
    void close_stale(Clock::time_point now);

private:
    using Connections = std::list<Connection>;

    Offer open(Clock::time_point now);
    bool server_accepts(Clock::time_point now) const;
    void count_connect(const Connection& connection, bool succeeded);
    void refile(Connection& connection);

    const HttpLoad& load_;
    Listener& listener_;
    Url url_;
    std::size_t most_;
    std::size_t rotation_;
    Random random_;
    net::TlsContext tls_;
    net::Dialer dialer_;
    std::unique_ptr<net::EventLoop> loop_;

    Connections available_;  ///< The one used longest ago comes first.
    Connections busy_;
    Connections closed_;  ///< Kept until no callback can be inside them.
    std::vector<Connection*> unflushed_;
    std::string scratch_;
    bool needs_attention_ = false;

    std::size_t connecting_ = 0;
    Clock::time_point connect_progress_;
    Clock::duration last_connect_took_{};
};

}  // namespace peakproof::http
