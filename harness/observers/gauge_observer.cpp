#include "clients/gauge_reader.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

class GaugeObserver : public Observer {
public:
    GaugeObserver(std::string name, GaugeSource source) : name_(std::move(name)), source_(std::move(source)) {}

    std::string name() const override { return name_; }
    Duration interval() const override { return 1s; }

    void sample(const Recorder& recorder) override {
        if (!read_) read_ = read_gauge(source_);
        const double value = read_();
        if (std::exchange(last_, value) != value) recorder.record(GaugeSample{name_, value});
    }

private:
    std::string name_;
    GaugeSource source_;
    GaugeReader read_;
    std::optional<double> last_;
};

}  // namespace

void add_gauge_observers(const Scenario& scenario, Observers& observers) {
    for (const auto& [name, source] : scenario.needs.gauges)
        observers.push_back(std::make_unique<GaugeObserver>(name, source));
}

}  // namespace peakproof
