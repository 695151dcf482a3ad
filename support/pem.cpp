#include "support/pem.hpp"

#include <span>

#include <openssl/err.h>
#include <openssl/pem.h>

#include "support/error.hpp"

namespace peakproof::pem {
namespace {

Owned<BIO, BIO_free> reader_of(const std::string& text) {
    return Owned<BIO, BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

}  // namespace

Certificates read_certificates(const std::string& text, const std::string& what) {
    const auto reader = reader_of(text);
    Certificates certificates;
    while (auto* next = PEM_read_bio_X509(reader.get(), nullptr, nullptr, nullptr)) certificates.emplace_back(next);
    ERR_clear_error();
    if (certificates.empty()) throw BadInput(what + " holds no PEM certificate");
    return certificates;
}

bool use_identity(SSL_CTX* context, const Certificates& chain, const std::string& key) {
    SSL_CTX_use_certificate(context, chain.front().get());
    for (const auto& issuer : std::span(chain).subspan(1)) SSL_CTX_add1_chain_cert(context, issuer.get());
    const auto ask_for_no_password = [](char*, int, int, void*) { return -1; };
    const Owned<EVP_PKEY, EVP_PKEY_free> parsed(
        PEM_read_bio_PrivateKey(reader_of(key).get(), nullptr, ask_for_no_password, nullptr));
    return parsed && SSL_CTX_use_PrivateKey(context, parsed.get()) == 1 && SSL_CTX_check_private_key(context) == 1;
}

}  // namespace peakproof::pem
