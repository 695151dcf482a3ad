#pragma once

#include <memory>
#include <string_view>

#include "support/http_message.hpp"

namespace peakproof::http {

/// Follows HTTP/1.x messages through a byte stream, one at a time, and keeps no more than an unfinished line.
class MessageParser {
public:
    enum class State { start_line, headers, body, done, malformed };

    class Listener {
    public:
        virtual void on_method(std::string_view /*method*/) {}
        virtual void on_status(int /*status*/) {}
        virtual void on_header(std::string_view /*name*/, std::string_view /*value*/) {}
        virtual void on_body(std::string_view /*bytes*/) {}

    protected:
        ~Listener() = default;
    };

    static std::unique_ptr<MessageParser> for_requests(Listener& listener);
    static std::unique_ptr<MessageParser> for_responses(Listener& listener);
    virtual ~MessageParser() = default;

    /// Comes before each message. The answer to HEAD is `bodiless`, whatever its headers say.
    virtual void begin(bool bodiless) = 0;
    /// Returns how many of the bytes belong to this message.
    virtual std::size_t feed(std::string_view bytes) = 0;
    /// The stream has ended, which completes a body that has no stated length.
    virtual void feed_end() = 0;
    virtual bool keep_alive() const = 0;  ///< Known once the headers are in.

    State state() const { return state_; }

protected:
    State state_ = State::done;
};

}  // namespace peakproof::http
