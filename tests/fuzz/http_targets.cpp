// HTTP as the generator, the gateway and our own server read it.

#include <array>

#include <fmt/format.h>
#include <netinet/in.h>

#include "generators/http/client_policy.hpp"
#include "harness/gateway/conversation.hpp"
#include "model/load/script.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/http_server.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {
namespace {

/// Sends a request that captures in every way, and judges what comes back.
class Asker final : http::Protocol::Listener {
public:
    explicit Asker(bool http2) : protocol_(http2 ? make_http2(*this, url_, 1) : make_http1(*this, url_)) {}

    /// The failure, or else the status and the body.
    std::string outcome_of(std::string_view answer, std::size_t piece) && {
        std::string sent;
        script_.write_request(exchange_, progress_, "", random_);
        protocol_->start(exchange_);
        for (protocol_->write(sent); !answer.empty() && protocol_->active() > 0; protocol_->write(sent)) {
            protocol_->receive(answer.substr(0, piece));
            answer.remove_prefix(std::min(piece, answer.size()));
        }
        protocol_->end(http::Failure::none);
        require(outcomes_.size() == 1, "a request has one outcome");
        return outcomes_.front();
    }

private:
    void on_outcome(http::Exchange& exchange, http::Failure failure) override {
        http::retry_pause(load_.retry, 1, failure, exchange, random_);
        outcomes_.push_back(failure == http::Failure::none ? fmt::format("{} {}", exchange.status, exchange.kept_body)
                                                           : "");
        if (failure != http::Failure::none || !script_.judge(exchange, progress_).empty()) return;
        http::Exchange next;
        script_.advance(progress_);
        script_.write_request(next, progress_, "", random_);
        for (const auto& [name, value] : next.headers)
            require(http::is_header_value(value), "an answer cannot add a header to the next request");
    }

    const HttpLoad load_{.url = "http://shop/",
                         .expect = {.body_contains = "cart"},
                         .mix = {{.steps = {{.capture = {{"a", {.json = "/cart"}},
                                                         {"b", {.header = "location"}},
                                                         {"c", {.between = {":", "}"}}}}},
                                            {.path = "/{{a}}", .headers = {{"X-Echo", "{{b}}{{c}}"}}}}}},
                         .retry = {.attempts = 2}};
    const http::Url url_ = load_.server();
    const http::Script script_{load_, {}};
    Random random_{1, "fuzz"};
    http::Progress progress_;
    http::Exchange exchange_;
    std::vector<std::string> outcomes_;
    std::unique_ptr<http::Protocol> protocol_;
};

void take_answer(std::string_view input, bool http2) {
    const auto whole = Asker(http2).outcome_of(input, input.size());
    const auto in_pieces = Asker(http2).outcome_of(input, 3);
    if (whole.empty() || in_pieces.empty()) throw BadInput("no answer");
    require(whole == in_pieces, "an answer is the same however it arrives");
}

std::string http2_frame(char type, char flags, char stream, const std::string& payload) {
    return std::string{0, 0, static_cast<char>(payload.size()), type, flags, 0, 0, 0, stream} + payload;
}

}  // namespace

void http1_answer(std::string_view input) {
    take_answer(input, false);
}

void http2_answer(std::string_view input) {
    take_answer(input, true);
}

std::vector<Seed> http2_answers() {
    const auto settings = http2_frame(4, 0, 0, "");
    // From HPACK's static table: ":status: 200", and "location" with a literal value.
    const auto headers = http2_frame(1, 4, 1, "\x88\x6e\x02/x");
    return {{"an answer", settings + headers + http2_frame(0, 1, 1, R"({"cart":7})")},
            {"refused stream", settings + http2_frame(3, 0, 1, {0, 0, 0, 7})},
            {"refused by goaway", settings + http2_frame(7, 0, 0, std::string(8, 0))}};
}

/// The client's bytes, then the server's from the first status line.
void gateway_traffic(std::string_view input) {
    const auto turn = std::min(input.find("\nHTTP/"), input.size() - 1) + 1;
    for (const std::size_t piece : {input.size(), std::size_t{3}}) {
        gateway::Conversation conversation(true);
        for (auto rest = input.substr(0, turn); !rest.empty();) {
            const auto taken = conversation.from_client(rest.substr(0, piece)).length;
            require(taken > 0 && taken <= std::min(piece, rest.size()), "the gateway moves on, and invents no bytes");
            if (!conversation.opaque() && conversation.can_refuse()) conversation.refusal(429, 1s);
            conversation.forwarded();
            rest.remove_prefix(taken);
        }
        for (auto at = turn; at < input.size(); at += piece) conversation.from_server(input.substr(at, piece));
    }
}

void server_requests(std::string_view input) {
    static const http::Server server(
        {}, [](const http::Request& request) { return http::Response{200, "", {{"x-path", request.path}}}; });
    const Descriptor socket(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
    checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    ::send(socket.get(), input.data(), input.size(), MSG_NOSIGNAL);
    ::shutdown(socket.get(), SHUT_WR);
    std::string answer;
    std::array<char, 4096> block{};
    for (ssize_t size = 0; (size = ::read(socket.get(), block.data(), block.size())) > 0;)
        answer.append(block.data(), static_cast<std::size_t>(size));
    if (!answer.contains("HTTP/1.1 200")) throw BadInput(answer);
}

}  // namespace peakproof::fuzz
