#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <boost/describe/enum.hpp>

#include "generators/http/url.hpp"

namespace peakproof::http {

using Header = std::pair<std::string, std::string>;

/// Why no answer came. Each name is an error class in the history.
BOOST_DEFINE_ENUM_CLASS(Failure, none, dns, refused, unreachable, tls, reset, malformed, timeout, turned_away,
                        interrupted, not_sent)

/// One request and what has come back of its answer.
struct Exchange {
    static constexpr std::size_t longest_kept_body = 1 << 20;
    static constexpr std::size_t most_kept_headers = 100;

    std::string_view method;
    std::string target;
    std::vector<Header> headers;
    std::string body;
    std::span<const std::string> wanted_headers;
    bool wants_body = false;

    int status = 0;
    std::vector<Header> kept_headers;  ///< Named as in `wanted_headers`.
    std::string kept_body;
    std::int32_t stream = 0;

    bool states_length() const { return !body.empty() || method == "POST" || method == "PUT" || method == "PATCH"; }
    void begin_answer(int code);
    void take_header(std::string_view name, std::string_view value);
    void take_body(std::string_view bytes);
    const std::string* kept_header(std::string_view name) const;
};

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
