#include "harness/gateway/conversation.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace peakproof::gateway {

using State = http::MessageParser::State;

Conversation::Conversation(bool http) : opaque_(!http) {}

Conversation::Piece Conversation::from_client(std::string_view bytes) {
    if (opaque_) return {bytes.size()};
    const bool between_requests = requests_->state() == State::done;
    if (between_requests) {
        unannounced_.reset();
        expects_continue_ = false;
        // Servers skip empty lines before a request, so these must not switch the throttle off.
        const auto blank = std::min(bytes.find_first_not_of("\r\n"), bytes.size());
        if (blank > 0) return {blank};
        requests_->begin(false);
    }
    const auto length = requests_->feed(bytes);
    opaque_ = requests_->state() == State::malformed;
    return {length, between_requests && proven_ && !opaque_};
}

void Conversation::forwarded() {
    if (const auto method = std::exchange(unannounced_, std::nullopt)) unanswered_.push_back(*method);
}

std::int64_t Conversation::from_server(std::string_view bytes) {
    std::int64_t failures = 0;
    while (!opaque_ && !bytes.empty()) {
        opaque_ = unanswered_.empty();
        if (opaque_) break;
        const Method method = unanswered_.front();
        if (responses_->state() == State::done) responses_->begin(method != Method::ordinary);
        bytes.remove_prefix(responses_->feed(bytes));
        opaque_ = responses_->state() == State::malformed;
        if (responses_->state() != State::done) continue;
        opaque_ = status_ == 101 || method == Method::connect;
        if (status_ >= 200) unanswered_.pop_front();
        failures += status_ == 429 || status_ >= 500 ? 1 : 0;
    }
    return failures;
}

bool Conversation::can_refuse() const {
    return requests_->state() == State::done || (expects_continue_ && requests_->state() == State::body);
}

// A client that awaits "100 Continue" may or may not send its body after a refusal.
bool Conversation::survives_refusal() const {
    return requests_->state() == State::done && requests_->keep_alive();
}

std::string Conversation::refusal(int status, std::chrono::seconds retry_after) const {
    const auto reason =
        status == 429 ? fmt::format("Too Many Requests\r\nRetry-After: {}", retry_after.count()) : "Injected";
    return fmt::format("HTTP/1.1 {} {}\r\nContent-Length: 0\r\nConnection: {}\r\n\r\n", status, reason,
                       survives_refusal() ? "keep-alive" : "close");
}

void Conversation::on_method(std::string_view method) {
    proven_ = true;
    unannounced_ = Method::ordinary;
    if (method == "HEAD") unannounced_ = Method::head;
    if (method == "CONNECT") unannounced_ = Method::connect;
}

void Conversation::on_header(std::string_view name, std::string_view /*value*/) {
    if (http::same_name(name, "expect")) expects_continue_ = true;
}

}  // namespace peakproof::gateway
