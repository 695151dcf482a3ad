#pragma once

#include <optional>
#include <string>

#include "clients/postgres.hpp"

namespace peakproof {

inline constexpr auto own_application_name = "peakproof";

/// Logs in on first use, and again only if the session has died: a full server would not give the slot back.
class KeptSession {
public:
    explicit KeptSession(std::string url) : url_(std::move(url)) {}

    postgres::Connection& get() {
        if (!connection_ || !connection_->alive()) connection_.emplace(url_, own_application_name, 10s);
        return *connection_;
    }

private:
    std::string url_;
    std::optional<postgres::Connection> connection_;
};

}  // namespace peakproof
