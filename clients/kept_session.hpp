#pragma once

#include <functional>
#include <optional>
#include <string>

#include "clients/postgres.hpp"

namespace peakproof {

inline constexpr auto own_application_name = "peakproof";

/// Logs in on first use, and again only if the session has died: a full server would not give the slot back.
class KeptSession {
public:
    explicit KeptSession(std::string url, postgres::Address instead = {})
        : url_(std::move(url)), instead_(std::move(instead)) {}

    postgres::Connection& get() {
        if (!connection_ || !connection_->alive()) connection_.emplace(url_, own_application_name, 10s, instead_);
        return *connection_;
    }

    /// A transaction's settings end with it. Behind PgBouncer, a session's would pass to the application.
    void read_only(const std::function<void(postgres::Connection&)>& work) {
        auto& connection = get();
        connection.query("begin read only; set local statement_timeout = '8s'");
        try {
            work(connection);
        } catch (const std::exception&) {
            if (connection.alive()) connection.query("rollback");
            throw;
        }
        connection.query("rollback");
    }

private:
    std::string url_;
    postgres::Address instead_;
    std::optional<postgres::Connection> connection_;
};

}  // namespace peakproof
