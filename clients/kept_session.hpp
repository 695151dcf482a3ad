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
    /// If the URL's database refuses the login for want of a slot, a `spare_database` is tried in its place.
    explicit KeptSession(std::string url, postgres::Login instead = {}, std::string spare_database = {})
        : url_(std::move(url)), instead_(std::move(instead)), spare_database_(std::move(spare_database)) {}

    postgres::Connection& get() {
        if (connection_ && connection_->alive()) return *connection_;
        try {
            return log_in(instead_);
        } catch (const postgres::Error& error) {
            if (spare_database_.empty() || !postgres::is_refusal(error.what())) throw;
            return log_in({.host = instead_.host, .database = spare_database_});
        }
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
    postgres::Connection& log_in(const postgres::Login& instead) {
        return connection_.emplace(url_, own_application_name, 10s, instead);
    }

    std::string url_;
    postgres::Login instead_;
    std::string spare_database_;
    std::optional<postgres::Connection> connection_;
};

}  // namespace peakproof
