#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <openssl/ssl.h>

#include "support/http_server.hpp"
#include "support/releaser.hpp"

namespace peakproof::http {

using TlsContext = Owned<SSL_CTX, SSL_CTX_free>;

/// A client may come without a certificate, but one that it shows must verify. Throws BadInput on bad PEM.
TlsContext make_tls_context(const ServerOptions::Tls& options);

/// The bytes of an accepted, blocking socket, through TLS if there is a context. It does not own the socket.
class ServerStream {
public:
    ServerStream(int socket, SSL_CTX* tls);

    /// Each returns false once the connection is of no more use.
    bool read_into(std::string& buffer);
    bool write(std::string_view bytes);

    std::optional<std::string> client_name() const;

private:
    Owned<BIO, BIO_free_all> chain_;
    SSL* session_ = nullptr;
};

}  // namespace peakproof::http
