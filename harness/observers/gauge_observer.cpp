#include "clients/gauge_reader.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

class GaugeObserver : public Observer {
public:
    GaugeObserver(SourceId id, GaugeSource source) : id_(std::move(id)), source_(std::move(source)) {}

    SourceId source() const override { return id_; }
    Duration interval() const override { return 1s; }

    void sample(const Recorder& recorder) override {
        if (!read_) read_ = read_gauge(source_);
        const double value = read_();
        if (std::exchange(last_, value) != value) recorder.record(GaugeSample{id_, value});
    }

private:
    SourceId id_;
    GaugeSource source_;
    GaugeReader read_;
    std::optional<double> last_;
};

}  // namespace

void add_gauge_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& [id, source] : scenario.needs.gauges)
        observers.push_back(std::make_unique<GaugeObserver>(id, source));
}

}  // namespace peakproof
