#pragma once

#include <string>
#include <vector>

namespace peakproof::lab {

/// In PEM.
struct KeyPair {
    std::string certificate;
    std::string key;
};

struct Identity {
    std::string name;
    std::string group;
    /// Such as "DNS:api" and "IP:10.0.0.1". With any, the certificate is a server's; with none, a client's.
    std::vector<std::string> addresses;
};

KeyPair make_authority(const std::string& name);
KeyPair issue_certificate(const KeyPair& authority, const Identity& identity);

}  // namespace peakproof::lab
