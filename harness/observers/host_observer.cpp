#include <numeric>
#include <sstream>
#include <thread>

#include "harness/observers/observer.hpp"

namespace peakproof {
namespace {

struct CpuTicks {
    double idle = 0;
    double total = 0;
};

CpuTicks read_cpu_ticks() {
    std::istringstream line(read_file("/proc/stat").substr(3));
    std::array<double, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
    for (auto& count : ticks) line >> count;
    return {ticks[3] + ticks[4], std::reduce(ticks.begin(), ticks.end())};
}

class HostObserver : public Observer {
public:
    SourceId source() const override { return SourceId::host(); }
    Duration interval() const override { return 1s; }
    bool is_continuous() const override { return true; }

    // Each sample spends its whole interval in short sleeps, so that no stall goes unseen.
    void sample(const Recorder& recorder) override {
        const auto before = read_cpu_ticks();
        const auto began = Clock::now();
        Duration longest_stall{};
        for (auto slept = began; since(began) < interval(); slept = Clock::now()) {
            std::this_thread::sleep_for(nap);
            longest_stall = std::max(longest_stall, since(slept) - nap);
        }
        const auto after = read_cpu_ticks();
        recorder.record(
            HostSample{1 - ((after.idle - before.idle) / std::max(1.0, after.total - before.total)), longest_stall});
    }

private:
    static constexpr Duration nap = 10ms;
};

}  // namespace

void add_host_observers(const Scenario& /*scenario*/, Observers& observers) {
    observers.push_back(std::make_unique<HostObserver>());
}

}  // namespace peakproof
