#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/http_message.hpp"

namespace peakproof::http {

struct Request {
    std::string method;
    std::string path;                          ///< Decoded.
    std::map<std::string, std::string> query;  ///< Decoded.
    Headers headers;
    std::string body;
    std::optional<std::string> client_name;  ///< The common name of a verified client certificate.
};

struct ServerOptions {
    struct Tls {
        std::string certificate_pem;
        std::string key_pem;
        std::string client_ca_pem;
    };

    std::string address = "127.0.0.1";
    std::uint16_t port = 0;  ///< 0 takes a free one.
    std::optional<Tls> tls;
};

/// HTTP/1.1 with a thread for each connection, so a handler may block. A handler's exception becomes a 500
/// that carries its message. Destruction stops accepting, lets running handlers answer, and closes the rest.
class Server {
public:
    using Handler = std::function<Response(const Request&)>;

    Server(const ServerOptions& options, Handler handler);
    ~Server();

    std::uint16_t port() const;

private:
    class Implementation;
    std::unique_ptr<Implementation> implementation_;
};

}  // namespace peakproof::http
