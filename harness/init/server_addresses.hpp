#pragma once

#include <map>
#include <string>
#include <vector>

#include "manifests/container.hpp"

namespace peakproof {

enum class ServerKind { postgres, redis, kafka, other_sql };

using Environment = std::map<std::string, manifest::Variable>;

/// A variable that says where a server is.
struct ServerAddress {
    enum class Form { url, keywords, host };

    ServerKind kind = ServerKind::postgres;
    Form form = Form::url;
    const manifest::Variable* variable = nullptr;
    std::string host;      ///< Empty where the manifests do not show it.
    std::string database;  ///< A name, or Redis's number. Empty where none is stated.
    /// The variables that give the rest of it, such as DB_USER beside DB_HOST.
    std::vector<const manifest::Variable*> companions;
};

/// The result refers to `environment`.
std::vector<ServerAddress> server_addresses(const Environment& environment);

/// What the address and its companions must say to reach a throwaway server, by variable. Of the old values only a
/// driver, a Redis database's number and plain options such as a pool's size are kept.
std::map<std::string, std::string> settings_for_throwaway(const ServerAddress& address, const std::string& host,
                                                          const std::string& database);

/// What the client still needs to be told, as no variable says it. Empty if nothing.
std::string left_to_tell(const ServerAddress& address, const std::string& database);

}  // namespace peakproof
