#pragma once

#include <string>
#include <vector>

#include <openssl/ssl.h>

#include "support/releaser.hpp"

namespace peakproof::pem {

using Certificates = std::vector<Owned<X509, X509_free>>;

/// Throws BadInput if there is none. `what` names the text for that.
Certificates read_certificates(const std::string& text, const std::string& what);

/// Returns false unless `key` is the first certificate's private key, unencrypted.
bool use_identity(SSL_CTX* context, const Certificates& chain, const std::string& key);

}  // namespace peakproof::pem
