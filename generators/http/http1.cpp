#include "generators/http/message_parser.hpp"
#include "generators/http/protocol.hpp"

namespace peakproof::http {
namespace {

class Http1 final : public Protocol, MessageParser::Listener {
public:
    Http1(Protocol::Listener& listener, const Url& url)
        : listener_(listener), after_target_(" HTTP/1.1\r\nHost: " + url.authority + "\r\n") {}

    void start(Exchange& exchange) override {
        exchange_ = &exchange;
        written_ = false;
        parser_->begin(exchange.method == "HEAD");
    }

    void cancel(Exchange& /*exchange*/) override {
        exchange_ = nullptr;
        reusable_ = false;
    }

    void write(std::string& out) override {
        if (exchange_ == nullptr || std::exchange(written_, true)) return;
        out.append(exchange_->method).append(1, ' ').append(exchange_->target).append(after_target_);
        for (const auto& [name, value] : exchange_->headers) {
            out.append(name).append(": ").append(value).append("\r\n");
            if (same_name(name, "connection") && same_name(value, "close")) reusable_ = false;
        }
        if (exchange_->states_length())
            out.append("Content-Length: ").append(std::to_string(exchange_->body.size())).append("\r\n");
        out.append("\r\n").append(exchange_->body);
    }

    void receive(std::string_view bytes) override {
        while (exchange_ != nullptr && !bytes.empty()) {
            bytes.remove_prefix(parser_->feed(bytes));
            if (parser_->state() == State::malformed) return end(Failure::malformed);
            if (parser_->state() != State::done) return;
            if (exchange_->status < 200 && exchange_->status != 101) {
                parser_->begin(exchange_->method == "HEAD");
                continue;
            }
            reusable_ = reusable_ && parser_->keep_alive() && exchange_->status != 101;
            return_outcome(Failure::none);
        }
        // Bytes that nobody asked for, such as a 408 before a close, would pass for the next answer.
        if (!bytes.empty()) reusable_ = false;
    }

    void end(Failure failure) override {
        reusable_ = false;
        if (exchange_ == nullptr) return;
        if (failure == Failure::none) parser_->feed_end();
        return_outcome(failure == Failure::none && parser_->state() != State::done ? Failure::reset : failure);
    }

    std::size_t active() const override { return exchange_ != nullptr ? 1 : 0; }
    std::size_t capacity() const override { return reusable_ ? 1 : 0; }

private:
    using State = MessageParser::State;

    void on_status(int status) override { exchange_->begin_answer(status); }
    void on_header(std::string_view name, std::string_view value) override { exchange_->take_header(name, value); }
    void on_body(std::string_view bytes) override { exchange_->take_body(bytes); }

    void return_outcome(Failure failure) { listener_.on_outcome(*std::exchange(exchange_, nullptr), failure); }

    Protocol::Listener& listener_;
    std::string after_target_;
    std::unique_ptr<MessageParser> parser_ = MessageParser::for_responses(*this);
    Exchange* exchange_ = nullptr;
    bool written_ = false;
    bool reusable_ = true;
};

}  // namespace

std::unique_ptr<Protocol> make_http1(Protocol::Listener& listener, const Url& url) {
    return std::make_unique<Http1>(listener, url);
}

}  // namespace peakproof::http
