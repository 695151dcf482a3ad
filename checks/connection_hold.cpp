#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "model/history/observer_names.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class ConnectionHold : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("database", database_, "A database whose url has pg_monitor.", "database");
        fields.required("load", load_, "The load whose requests use it.", "load");
        fields.required("max", limit_, "How long a request may keep a connection busy, on average.");
        fields.optional("longest", longest_, "How long any one transaction may stay open.");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override { needs.transactions.insert(database_); }

    CheckResult judge(const Run& run) const override {
        return answering("Do requests give their connections back quickly?", {observer_name::transactions(database_)},
                         examine(run.history));
    }

private:
    // Little's law, over the whole run: time spent busy, for each request served.
    CheckResult examine(const History& history) const {
        const Span whole = timeline(history);
        const auto seconds = without_idle(load_seconds(history, load_));
        const auto served = sum_of(seconds, &LoadWindow::ok);
        Transactions total{};
        Duration last = whole.from;
        for (const auto& second : history.all<Transactions>()) {
            if (second.database != database_ || !whole.contains(second.at)) continue;
            const double length = to_seconds(second.at - std::exchange(last, second.at));
            total.busy += second.busy * length;
            total.idle += second.idle * length;
            total.longest = std::max(total.longest, second.longest);
        }
        if (served == 0 || total.busy == 0)
            return {.cause = "no_transactions_seen",
                    .summary = fmt::format("no request of {} was seen to use {}.", load_, database_),
                    .fix = "See that the load reaches this database. Very short queries need more load to be seen."};
        const auto hold = from_seconds(total.busy / static_cast<double>(served));
        const double rate = ratio(sum_of(seconds, &LoadWindow::scheduled), std::ssize(seconds));
        const auto law = [&](Duration each) {
            return fmt::format("{:.0f}/s × {} = {:.3g}", rate, format_duration(each), rate * to_seconds(each));
        };
        CheckResult result{.status = Status::pass,
                           .summary = fmt::format("a request keeps a connection for {} (limit {}): {} connections",
                                                  format_duration(hold), format_duration(limit_), law(hold)),
                           .evidence = {{"hold_s", seconds_json(hold)},
                                        {"rate_per_s", rate},
                                        {"idle_share", total.idle / total.busy},
                                        {"longest_s", seconds_json(total.longest)}},
                           .measures = {{"connection hold time", to_seconds(hold), Measure::Unit::seconds, 0.05}}};
        if (hold <= limit_ && total.longest <= longest_.value_or(Duration::max())) return result;
        const bool idle = total.idle > total.busy / 2;
        result.status = Status::fail;
        result.cause = idle ? "idle_in_transaction" : "connections_held_long";
        result.summary += fmt::format(", against {} at the limit.", law(limit_));
        result.details = {fmt::format("{} of that time was idle in a transaction. The longest stayed open for {}.",
                                      format_share(total.idle / total.busy), format_duration(total.longest))};
        result.fix = idle ? "End the transaction before calling another service: read, release, call, then write."
                          : "Find the slow queries, or the locks that they wait for.";
        result.when = Span{seconds.front().start, seconds.back().span().to};
        result.condition = "requests held their connections";
        if (const auto strain = strain_during(history, *result.when); strain.saturated && !idle) excuse(result, strain);
        return result;
    }

    std::string database_;
    std::string load_;
    Duration limit_{};
    std::optional<Duration> longest_;
};

}  // namespace

std::unique_ptr<Check> make_connection_hold() {
    return std::make_unique<ConnectionHold>();
}

}  // namespace peakproof
