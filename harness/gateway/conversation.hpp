#pragma once

#include <deque>
#include <optional>
#include <string>

#include "generators/http/message_parser.hpp"
#include "support/units.hpp"

namespace peakproof::gateway {

/// Finds where requests and responses begin and end on one connection. It holds no bytes back and does no I/O.
/// Once the traffic proves not to be HTTP/1.x, or is upgraded, everything is just bytes.
class Conversation final : http::MessageParser::Listener {
public:
    struct Piece {
        std::size_t length = 0;
        bool begins_request = false;
    };

    explicit Conversation(bool http);

    /// Takes the client's bytes, as far as the end of one request.
    Piece from_client(std::string_view bytes);
    void forwarded();  ///< The last piece goes to the server.
    /// Returns how many answers these bytes end that say 429 or 5xx.
    std::int64_t from_server(std::string_view bytes);

    bool opaque() const { return opaque_; }
    std::size_t unanswered() const { return unanswered_.size(); }

    /// Whether enough of the current request is in to refuse it.
    bool can_refuse() const;
    bool survives_refusal() const;
    std::string refusal(int status, std::chrono::seconds retry_after) const;

private:
    enum class Method { ordinary, head, connect };

    void on_method(std::string_view method) override;
    void on_status(int status) override { status_ = status; }
    void on_header(std::string_view name, std::string_view value) override;

    std::unique_ptr<http::MessageParser> requests_ = http::MessageParser::for_requests(*this);
    std::unique_ptr<http::MessageParser> responses_ = http::MessageParser::for_responses(*this);
    bool opaque_;
    bool proven_ = false;                ///< A request line has been seen.
    std::optional<Method> unannounced_;  ///< The current request's, until it joins `unanswered_`.
    bool expects_continue_ = false;
    std::deque<Method> unanswered_;
    int status_ = 0;
};

}  // namespace peakproof::gateway
