#pragma once

#include <memory>
#include <string>

#include <boost/describe/enum.hpp>

#include "model/load/exchange.hpp"
#include "model/load/url.hpp"

namespace peakproof::http {

/// Why no answer came. Each name is an error class in the history.
BOOST_DEFINE_ENUM_CLASS(Failure, none, dns, refused, unreachable, untrusted, tls, reset, malformed, timeout,
                        turned_away, interrupted, not_sent)

/// The client's end of one connection, from bytes to outcomes. It does no I/O and reads no clock.
class Protocol {
public:
    class Listener {
    public:
        virtual void on_outcome(Exchange& exchange, Failure failure) = 0;

    protected:
        ~Listener() = default;
    };

    virtual ~Protocol() = default;

    virtual void start(Exchange& exchange) = 0;
    virtual void cancel(Exchange& exchange) = 0;  ///< No outcome follows.
    virtual void write(std::string& out) = 0;     ///< Appends what is waiting to be sent.
    virtual void receive(std::string_view bytes) = 0;
    /// The connection is over, in good order if `failure` is none. Every exchange gets its outcome.
    virtual void end(Failure failure) = 0;

    virtual std::size_t active() const = 0;
    virtual std::size_t capacity() const = 0;  ///< How many exchanges may be active; zero once none may start.
};

std::unique_ptr<Protocol> make_http1(Protocol::Listener& listener, const Url& url);
std::unique_ptr<Protocol> make_http2(Protocol::Listener& listener, const Url& url, std::size_t most_streams);

}  // namespace peakproof::http
