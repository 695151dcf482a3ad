#pragma once

#include <mutex>

#include "clients/redis.hpp"
#include "scenarios/shop/settings.hpp"

namespace peakproof::shop {

/// The Redis that a variable names, if it is set. The shop carries on without it when it fails. Any thread may call.
class Store {
public:
    explicit Store(const std::string& variable) {
        if (const auto url = optional_setting(variable); !url.empty()) server_.emplace(redis::parse_url(url));
    }

    explicit operator bool() const { return server_.has_value(); }

    void command(const std::vector<std::string>& words) {
        const std::scoped_lock lock(mutex_);
        try {
            server_->command(words);
        } catch (const std::runtime_error&) {
            return;
        }
    }

private:
    std::mutex mutex_;
    std::optional<redis::KeptConnection> server_;
};

}  // namespace peakproof::shop
