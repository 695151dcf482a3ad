#include <fmt/format.h>

#include "clients/gauge_reader.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

class CountObserver : public Observer {
public:
    CountObserver(std::string database, std::string query, const std::string& url)
        : database_(std::move(database)), query_(std::move(query)), read_(read_gauge({GaugeKind::sql, url, query_})) {}

    SourceId source() const override { return SourceId::count(database_, query_); }
    Duration interval() const override { return 1s; }

    void sample(const Recorder& recorder) override {
        const auto value = parse_count(fmt::to_string(read_()));
        if (value != last_) recorder.record(QueryCount{database_, query_, value});
        last_ = value;
    }

private:
    std::string database_;
    std::string query_;
    GaugeReader read_;
    std::optional<std::int64_t> last_;
};

}  // namespace

void add_count_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& [database, query] : scenario.needs.counts) {
        observers.push_back(std::make_unique<CountObserver>(database, query, scenario.databases.at(database).url));
    }
}

}  // namespace peakproof
