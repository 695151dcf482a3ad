#pragma once

#include <optional>
#include <string>

#include "clients/kept_session.hpp"

namespace peakproof {

/// The guardian's login to one server. A new guardian may find the database full by the very limit that it must lift;
/// the database `postgres` then does as well, since every undo names what it alters.
class AdminSession {
public:
    explicit AdminSession(std::string url) : url_(std::move(url)) {}

    postgres::Connection& get() {
        if (connection_ && connection_->alive()) return *connection_;
        try {
            return connection_.emplace(url_, own_application_name, 10s);
        } catch (const postgres::Error& error) {
            if (!postgres::is_refusal(error.what())) throw;
            return connection_.emplace(url_, own_application_name, 10s, postgres::Address{.database = "postgres"});
        }
    }

private:
    std::string url_;
    std::optional<postgres::Connection> connection_;
};

}  // namespace peakproof
