#include "kind-cluster/pki.hpp"

#include <map>
#include <memory>
#include <stdexcept>

#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace peakproof::lab {
namespace {

constexpr long clock_skew_seconds = 3600;
constexpr long lifetime_seconds = 365L * 24 * 3600;

void require(bool succeeded) {
    if (succeeded) return;
    throw std::runtime_error(fmt::format("cannot make a certificate: {}", ERR_error_string(ERR_get_error(), nullptr)));
}

template <class T, class Free>
auto own(T* pointer, Free free) {
    require(pointer != nullptr);
    return std::unique_ptr<T, Free>(pointer, free);
}

auto reader(const std::string& pem) {
    return own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
}

template <class Write>
std::string written(Write write) {
    const auto memory = own(BIO_new(BIO_s_mem()), BIO_free);
    require(write(memory.get()) == 1);
    char* bytes = nullptr;
    const auto size = BIO_get_mem_data(memory.get(), &bytes);
    return {bytes, static_cast<std::size_t>(size)};
}

void set_subject(X509* certificate, const Identity& identity) {
    const auto name = own(X509_NAME_new(), X509_NAME_free);
    for (const auto& [field, text] : {std::pair{"O", identity.group}, std::pair{"CN", identity.name}}) {
        if (text.empty()) continue;
        const auto* bytes = reinterpret_cast<const unsigned char*>(text.c_str());
        require(X509_NAME_add_entry_by_txt(name.get(), field, MBSTRING_UTF8, bytes, -1, -1, 0) == 1);
    }
    require(X509_set_subject_name(certificate, name.get()) == 1);
}

// With no issuer, the certificate signs itself.
KeyPair sign(const Identity& identity, const std::map<int, std::string>& extensions, X509* issuer, EVP_PKEY* signer) {
    const auto key = own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
    const auto owned = own(X509_new(), X509_free);
    auto* certificate = owned.get();
    if (issuer == nullptr) std::tie(issuer, signer) = std::pair(certificate, key.get());

    const auto serial = own(BN_new(), BN_free);
    require(BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1);
    BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate));
    X509_set_version(certificate, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -clock_skew_seconds);
    X509_gmtime_adj(X509_getm_notAfter(certificate), lifetime_seconds);
    X509_set_pubkey(certificate, key.get());
    set_subject(certificate, identity);
    X509_set_issuer_name(certificate, X509_get_subject_name(issuer));

    X509V3_CTX context{};
    X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
    for (const auto& [id, value] : extensions) {
        const auto extension = own(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()), X509_EXTENSION_free);
        require(X509_add_ext(certificate, extension.get(), -1) == 1);
    }
    require(X509_sign(certificate, signer, EVP_sha256()) > 0);
    return {written([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }), written([&](BIO* out) {
                return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
            })};
}

}  // namespace

KeyPair make_authority(const std::string& name) {
    return sign({name},
                {{NID_basic_constraints, "critical,CA:TRUE"},
                 {NID_key_usage, "critical,keyCertSign,digitalSignature"},
                 {NID_subject_key_identifier, "hash"}},
                nullptr, nullptr);
}

KeyPair issue_certificate(const KeyPair& authority, const Identity& identity) {
    const bool serves = !identity.addresses.empty();
    std::map<int, std::string> extensions{{NID_basic_constraints, "critical,CA:FALSE"},
                                          {NID_key_usage, "critical,digitalSignature"},
                                          {NID_ext_key_usage, serves ? "serverAuth" : "clientAuth"},
                                          {NID_authority_key_identifier, "keyid"}};
    if (serves) extensions[NID_subject_alt_name] = fmt::format("{}", fmt::join(identity.addresses, ","));
    const auto issuer =
        own(PEM_read_bio_X509(reader(authority.certificate).get(), nullptr, nullptr, nullptr), X509_free);
    const auto key =
        own(PEM_read_bio_PrivateKey(reader(authority.key).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
    return sign(identity, extensions, issuer.get(), key.get());
}

}  // namespace peakproof::lab
