#include "generators/net/tls.hpp"

#include <array>

#include <openssl/err.h>

#include "support/error.hpp"
#include "support/pem.hpp"

namespace peakproof::net {

TlsContext make_tls_context(const http::Transport& trust) {
    TlsContext context(SSL_CTX_new(TLS_client_method()));
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
    SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_read_ahead(context.get(), 1);
    SSL_CTX_set_verify(context.get(), trust.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
    if (!trust.ca_pem.empty()) {
        // As in curl, an intermediate authority is enough.
        X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context.get()), X509_V_FLAG_PARTIAL_CHAIN);
        for (const auto& authority : pem::read_certificates(trust.ca_pem, "the TLS setting 'ca'")) {
            X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
        }
    } else if (!trust.insecure) {
        SSL_CTX_set_default_verify_paths(context.get());
    }
    if (!trust.certificate_pem.empty()) {
        const auto chain = pem::read_certificates(trust.certificate_pem, "the TLS setting 'certificate'");
        if (!pem::use_identity(context.get(), chain, trust.key_pem))
            throw BadInput("the TLS setting 'key' is not the certificate's private key, in unencrypted PEM");
    }
    ERR_clear_error();
    return context;
}

TlsSession::TlsSession(SSL_CTX* context, const std::string& host, bool http2)
    : session_(SSL_new(context)), http2_(http2) {
    static const BIO_METHOD* const method = memory_method();
    auto* wire = BIO_new(method);
    BIO_set_data(wire, this);
    SSL_set_bio(session_.get(), wire, wire);

    const bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session_.get()), host.c_str()) == 1;
    if (!is_address) {
        SSL_set1_host(session_.get(), host.c_str());
        SSL_set_tlsext_host_name(session_.get(), host.c_str());
    }
    const std::string_view protocols = http2 ? "\2h2" : "\10http/1.1";
    SSL_set_alpn_protos(session_.get(), reinterpret_cast<const unsigned char*>(protocols.data()),
                        static_cast<unsigned>(protocols.size()));
    SSL_set_connect_state(session_.get());
    handshake();
}

// Reads `incoming_` and appends to `outgoing` in place, which saves the copies of OpenSSL's own memory BIO.
BIO_METHOD* TlsSession::memory_method() {
    auto* method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "session");
    BIO_meth_set_read_ex(method, [](BIO* wire, char* bytes, std::size_t room, std::size_t* taken) {
        auto& incoming = static_cast<TlsSession*>(BIO_get_data(wire))->incoming_;
        incoming.remove_prefix(*taken = incoming.copy(bytes, room));
        BIO_clear_retry_flags(wire);
        if (*taken == 0) BIO_set_retry_read(wire);
        return *taken > 0 ? 1 : 0;
    });
    BIO_meth_set_write_ex(method, [](BIO* wire, const char* bytes, std::size_t length, std::size_t* taken) {
        static_cast<TlsSession*>(BIO_get_data(wire))->outgoing.append(bytes, *taken = length);
        return 1;
    });
    BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
}

TlsSession::Status TlsSession::handshake() {
    ERR_clear_error();
    const int result = SSL_do_handshake(session_.get());
    if (result != 1) {
        if (SSL_get_error(session_.get(), result) == SSL_ERROR_WANT_READ) return Status::open;
        return ERR_GET_REASON(ERR_peek_last_error()) == SSL_R_CERTIFICATE_VERIFY_FAILED ? Status::untrusted
                                                                                        : Status::failed;
    }
    const unsigned char* protocol = nullptr;
    unsigned length = 0;
    SSL_get0_alpn_selected(session_.get(), &protocol, &length);
    ready_ = !http2_ || length > 0;
    return ready_ ? Status::open : Status::failed;
}

TlsSession::Status TlsSession::receive(std::string_view encrypted,
                                       const std::function<void(std::string_view)>& deliver) {
    incoming_ = encrypted;
    if (!ready_) {
        const auto status = handshake();
        if (!ready_) return status;
    }
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> plain;
    while (!incoming_.empty() || SSL_has_pending(session_.get()) == 1) {
        const int length = SSL_read(session_.get(), plain.data(), plain.size());
        if (length > 0) {
            deliver({plain.data(), static_cast<std::size_t>(length)});
            continue;
        }
        if (SSL_want_read(session_.get())) break;
        ERR_clear_error();
        return (SSL_get_shutdown(session_.get()) & SSL_RECEIVED_SHUTDOWN) != 0 && SSL_in_init(session_.get()) == 0
                   ? Status::closed
                   : Status::failed;
    }
    return Status::open;
}

void TlsSession::send(std::string_view plain) {
    SSL_write(session_.get(), plain.data(), static_cast<int>(plain.size()));
}

}  // namespace peakproof::net
