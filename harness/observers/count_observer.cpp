#include "harness/observers/kept_session.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

class CountObserver : public Observer {
public:
    CountObserver(std::string database, std::string query, std::string url)
        : database_(std::move(database)), query_(std::move(query)), session_(std::move(url)) {}

    std::string name() const override { return "count/" + database_ + "/" + query_; }
    Duration interval() const override { return 1s; }

    void sample(const Recorder& recorder) override {
        std::vector<postgres::Row> rows;
        session_.read_only([&](auto& connection) { rows = connection.query(query_); });
        if (rows.size() != 1 || rows[0].size() != 1 || !rows[0][0]) {
            throw std::runtime_error("the query must give one row with one number that is not null");
        }
        const auto value = parse_count(*rows[0][0]);
        if (value != last_) recorder.record(QueryCount{database_, query_, value});
        last_ = value;
    }

private:
    std::string database_;
    std::string query_;
    KeptSession session_;
    std::optional<std::int64_t> last_;
};

}  // namespace

void add_count_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& [database, query] : scenario.needs.counts) {
        observers.push_back(std::make_unique<CountObserver>(database, query, scenario.databases.at(database).url));
    }
}

}  // namespace peakproof
