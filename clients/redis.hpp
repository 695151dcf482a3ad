#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/scenario/redis_url.hpp"

struct redisContext;  // NOLINT(readability-identifier-naming): hiredis names it.

namespace peakproof::redis {

/// No call waits longer than two seconds. After an exception, make a new one.
class Connection {
public:
    explicit Connection(const Url& address);

    /// The fields of INFO's default sections.
    std::map<std::string, std::string> info();

    /// The reply's values in order, nested ones too. A null is empty.
    std::vector<std::string> command(const std::vector<std::string>& words);

private:
    std::string host_;
    std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

/// Connects on first use, and again after a failure.
class KeptConnection {
public:
    explicit KeptConnection(Url address) : address_(std::move(address)) {}

    auto use(const auto& work) {
        auto connection = std::exchange(connection_, std::nullopt);
        if (!connection) connection.emplace(address_);
        auto result = work(*connection);
        connection_ = std::move(connection);
        return result;
    }

    std::vector<std::string> command(const std::vector<std::string>& words) {
        return use([&](Connection& connection) { return connection.command(words); });
    }

private:
    Url address_;
    std::optional<Connection> connection_;
};

}  // namespace peakproof::redis
