#include "clients/kept_session.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

constexpr std::int64_t samples_per_report = 10;

constexpr auto transactions_query = R"(
    select pg_has_role('pg_read_all_stats', 'usage'), count(*), count(*) filter (where state like 'idle in%'),
           coalesce(greatest(extract(epoch from max(clock_timestamp() - xact_start)), 0), 0)::numeric(12, 3)
    from pg_stat_activity
    where backend_type = 'client backend' and datname = current_database() and xact_start is not null
      and application_name not like 'peakproof%')";

class TransactionObserver : public Observer {
public:
    TransactionObserver(std::string database, std::string url)
        : database_(std::move(database)), session_(std::move(url)) {}

    SourceId source() const override { return SourceId::transactions(database_); }
    Duration interval() const override { return 100ms; }

    void sample(const Recorder& recorder) override {
        const auto row = session_.get().query(transactions_query).at(0);
        if (row.at(0) != "t") throw std::runtime_error("its role needs pg_monitor, to see other roles' transactions");
        second_.busy += parse_number(row.at(1).value()) / samples_per_report;
        second_.idle += parse_number(row.at(2).value()) / samples_per_report;
        second_.longest = std::max(second_.longest, from_seconds(parse_number(row.at(3).value())));
        if (++samples_ % samples_per_report != 0) return;
        second_.database = database_;
        recorder.record(std::exchange(second_, {}));
    }

private:
    std::string database_;
    KeptSession session_;
    Transactions second_{};
    std::int64_t samples_ = 0;
};

}  // namespace

void add_transaction_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& name : scenario.needs.transactions)
        observers.push_back(std::make_unique<TransactionObserver>(name, scenario.databases.at(name).url));
}

}  // namespace peakproof
