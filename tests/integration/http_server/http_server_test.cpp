#include "support/http_server.hpp"

#include <array>
#include <future>
#include <thread>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>
#include <netinet/in.h>

#include "clients/http.hpp"
#include "kind-cluster/pki.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"

using namespace peakproof;

namespace {

http::Response echo(http::Request request) {
    if (request.path == "/throw") throw std::runtime_error("it broke");
    return {200,
            fmt::format("{} {} q={} h={} body={} client={}", request.method, request.path, request.query["q"],
                        request.headers["x-h"], request.body, request.client_name.value_or("none")),
            {{"x-q", request.query["q"]}}};
}

Descriptor connect_to(const http::Server& server) {
    Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
    checked(::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), "connect");
    return socket;
}

/// All that the server says before it closes the connection.
std::string raw_answer(const http::Server& server, std::string_view bytes) {
    const auto socket = connect_to(server);
    ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    std::string answer;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0; (count = ::read(socket.get(), buffer.data(), buffer.size())) > 0;) {
        answer.append(buffer.data(), static_cast<std::size_t>(count));
    }
    return answer;
}

}  // namespace

TEST_CASE("the server decodes requests and refuses broken or oversized ones") {
    const http::Server server({}, echo);
    const http::Client client;
    const auto url = fmt::format("http://127.0.0.1:{}", server.port());
    CHECK(client.send({"POST", url + "/a%20b?q=x%3Dy+z", {{"X-H", "1"}}, "hi"}).body ==
          "POST /a b q=x=y z h=1 body=hi client=none");
    CHECK(client.send({"PUT", url, {}, std::string(3 << 20, 'x')}).body.size() > 3 << 20);
    CHECK(client.send({.url = url + "/throw"}).status == 500);
    CHECK(client.send({.url = url + "/throw"}).body == "it broke");
    CHECK_FALSE(client.send({.url = url + "/?q=a%0D%0Aevil:%201"}).headers.contains("evil"));

    const auto pipelined = raw_answer(server,
                                      "HEAD /first HTTP/1.1\r\n\r\nPOST /second HTTP/1.1\r\nConnection: close\r\n"
                                      "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n");
    CHECK_FALSE(pipelined.contains("/first"));
    CHECK(pipelined.ends_with("POST /second q= h= body=abc client=none"));
    CHECK(raw_answer(server, "\x01nonsense\r\n\r\n").starts_with("HTTP/1.1 400"));
    CHECK(raw_answer(server, "GET /%zz HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 400"));
    CHECK(raw_answer(server, "POST / HTTP/1.1\r\nContent-Length: 67108865\r\n\r\n").starts_with("HTTP/1.1 413"));
    CHECK(raw_answer(server, "GET / HTTP/1.1\r\nX: " + std::string(66'000, 'x')).starts_with("HTTP/1.1 431"));
}

TEST_CASE("a stopping server lets a running handler answer, and does not wait for idle connections") {
    std::promise<void> entered;
    std::promise<void> release;
    auto server = std::make_unique<http::Server>(http::ServerOptions{}, [&](const http::Request&) {
        entered.set_value();
        release.get_future().wait();
        return http::Response{200, "done"};
    });
    const auto idle = connect_to(*server);
    auto answer = std::async([&running = *server] { return raw_answer(running, "GET / HTTP/1.1\r\n\r\n"); });
    entered.get_future().wait();
    const std::jthread stopping([&] { server.reset(); });
    char byte = 0;
    CHECK(::read(idle.get(), &byte, 1) == 0);
    release.set_value();
    CHECK(answer.get() == "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 4\r\n\r\ndone");
}

TEST_CASE("over TLS, a client has a name only if the given authority signed its certificate") {
    const auto authority = lab::make_authority("servers");
    const auto clients = lab::make_authority("clients");
    const auto own = lab::issue_certificate(authority, {"server", {}, {"IP:127.0.0.1"}});
    const http::Server server({.tls = {{own.certificate, own.key, clients.certificate}}}, echo);
    const auto ask = [&](const lab::KeyPair& pair) {
        return http::Client({authority.certificate, pair.certificate, pair.key})
            .send({.url = fmt::format("https://127.0.0.1:{}/", server.port())})
            .body;
    };
    CHECK(ask(lab::issue_certificate(clients, {"proxy"})).ends_with("client=proxy"));
    CHECK(ask({}).ends_with("client=none"));
    CHECK_THROWS_AS(ask(lab::issue_certificate(authority, {"proxy"})), http::TransportError);
    CHECK_THROWS_AS(http::Server({.tls = {{own.certificate, clients.key}}}, echo), BadInput);
}
