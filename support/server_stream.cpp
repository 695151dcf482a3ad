#include "support/server_stream.hpp"

#include <array>

#include "support/error.hpp"
#include "support/pem.hpp"

namespace peakproof::http {

TlsContext make_tls_context(const ServerOptions::Tls& options) {
    TlsContext context(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    // With no resumption, every connection proves its certificate afresh.
    SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context.get(), 0);

    const auto chain = pem::read_certificates(options.certificate_pem, "the TLS certificate");
    if (!pem::use_identity(context.get(), chain, options.key_pem))
        throw BadInput("the TLS key is not the certificate's key in PEM");

    if (options.client_ca_pem.empty()) return context;
    for (const auto& authority : pem::read_certificates(options.client_ca_pem, "the client authority")) {
        X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
        SSL_CTX_add_client_CA(context.get(), authority.get());
    }
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    return context;
}

ServerStream::ServerStream(int socket, SSL_CTX* tls) : chain_(BIO_new_socket(socket, BIO_NOCLOSE)) {
    if (tls == nullptr) return;
    chain_.reset(BIO_push(BIO_new_ssl(tls, 0), chain_.release()));
    BIO_get_ssl(chain_.get(), &session_);
    SSL_set_quiet_shutdown(session_, 1);
}

// A socket with a time-out reports EINTR even under SA_RESTART.
bool ServerStream::read_into(std::string& buffer) {
    std::array<char, 16 << 10> bytes;
    std::size_t count = 0;
    while (BIO_read_ex(chain_.get(), bytes.data(), bytes.size(), &count) != 1) {
        if (!BIO_should_retry(chain_.get()) || errno != EINTR) return false;
    }
    buffer.append(bytes.data(), count);
    return true;
}

bool ServerStream::write(std::string_view bytes) {
    while (!bytes.empty()) {
        std::size_t count = 0;
        if (BIO_write_ex(chain_.get(), bytes.data(), bytes.size(), &count) == 1) {
            bytes.remove_prefix(count);
        } else if (!BIO_should_retry(chain_.get()) || errno != EINTR) {
            return false;
        }
    }
    return true;
}

std::optional<std::string> ServerStream::client_name() const {
    const auto* certificate = session_ != nullptr ? SSL_get0_peer_certificate(session_) : nullptr;
    if (certificate == nullptr || SSL_get_verify_result(session_) != X509_V_OK) return std::nullopt;
    std::array<char, 256> name{};
    const int size = X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), NID_commonName, name.data(),
                                               static_cast<int>(name.size()));
    return std::string(name.data(), static_cast<std::size_t>(std::max(size, 0)));
}

}  // namespace peakproof::http
