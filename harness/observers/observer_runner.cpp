#include "harness/observers/observer_runner.hpp"

#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration report_every = 950ms;

void observe(Observer& observer, const Recorder& recorder, const std::stop_token& stop) {
    const Coverage blank{.observer = observer.source(), .interval = observer.interval()};
    auto coverage = blank;
    auto last_success = Clock::now();
    auto last_report = last_success - report_every;
    auto due = last_success;
    for (bool last = false; !last;) {
        last = !sleep_until(due, stop);
        bool succeeded = false;
        try {
            observer.sample(recorder);
            succeeded = true;
        } catch (const std::exception& error) {
            coverage.error = error.what();
        }
        last = last || (observer.is_continuous() && stop.stop_requested());
        coverage.longest_blind = std::max(coverage.longest_blind, since(last_success));
        if (succeeded) {
            ++coverage.samples;
            last_success = Clock::now();
        }
        if (last || since(last_report) >= report_every) {
            recorder.record(std::exchange(coverage, blank));
            last_report = Clock::now();
        }
        due = std::max(due + blank.interval, Clock::now());
    }
}

}  // namespace

ObserverRunner::ObserverRunner(Observers observers, Recorder recorder)
    : recorder_(std::move(recorder)), observers_(std::move(observers)) {
    for (const auto& observer : observers_) {
        threads_.emplace_back([this, &observer](const std::stop_token& stop) { observe(*observer, recorder_, stop); });
    }
}

ObserverRunner::~ObserverRunner() {
    for (auto& thread : threads_) thread.request_stop();
}

}  // namespace peakproof
