#pragma once

#include <optional>

#include "clients/postgres.hpp"
#include "model/history/events.hpp"

namespace peakproof {

/// Averages what the application's sessions are doing. Its role needs pg_monitor, to see other roles' sessions.
class TransactionMeter {
public:
    /// Gives the means at every tenth call, with no database named.
    std::optional<Transactions> sample(postgres::Connection& connection);

private:
    Transactions second_{};
    std::int64_t samples_ = 0;
};

}  // namespace peakproof
