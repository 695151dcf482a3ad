#include "clients/lag_reader.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

class LagObserver : public Observer {
public:
    LagObserver(kafka::Settings settings, kafka::LagQuery query)
        : settings_(std::move(settings)), query_(std::move(query)) {}

    SourceId source() const override { return SourceId::lag(query_.group, query_.topic); }
    Duration interval() const override { return 500ms; }

    void sample(const Recorder& recorder) override {
        if (!reader_) reader_.emplace(settings_, query_);
        auto partitions = reader_->read();
        if (std::ranges::equal(partitions, last_,
                               [](const auto& a, const auto& b) { return boost::pfr::eq_fields(a, b); }))
            return;
        last_ = std::move(partitions);
        recorder.record(LagSample{query_.group, query_.topic, last_});
    }

private:
    kafka::Settings settings_;
    kafka::LagQuery query_;
    std::optional<kafka::LagReader> reader_;
    std::vector<kafka::PartitionLag> last_;
};

}  // namespace

void add_lag_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& [group, topic] : scenario.needs.lags) {
        observers.push_back(std::make_unique<LagObserver>(scenario.kafka.value(), kafka::LagQuery{group, topic}));
    }
}

}  // namespace peakproof
