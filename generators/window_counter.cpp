#include "generators/window_counter.hpp"

#include <algorithm>

namespace peakproof {

WindowCounter::WindowCounter(const LoadContext& context, Duration start, std::vector<std::string> tags)
    : context_(context), start_(start), tags_(std::move(tags)) {}

void WindowCounter::open(Entry entry, Duration lateness) {
    auto& own = window(entry);
    ++own.scheduled;
    own.lateness.record((lateness + 9us) / 10us * 10us);  // Finer figures would only fill the history.
}

void WindowCounter::succeed(Entry entry, Duration now, bool after_retry) {
    auto& own = window(entry);
    ++own.ok;
    if (after_retry) ++own.recovered;
    own.latency.record(now - entry.due);
    ++window({now, entry.tag}).completed;
}

void WindowCounter::fail(Entry entry, Duration now, const std::string& error, bool shed) {
    auto& own = window(entry);
    ++own.failed;
    if (shed) ++own.shed;
    ++own.errors[error];
    own.latency.record(now - entry.due);
}

void WindowCounter::report_until(Duration horizon) {
    const auto settled = [](const LoadWindow& window) { return window.scheduled == window.ok + window.failed; };
    while (oldest_ + 1s <= horizon && (seconds_.empty() || std::ranges::all_of(seconds_.front(), settled)))
        report_oldest();
}

void WindowCounter::finish(Duration end) {
    while (!seconds_.empty() || oldest_ < end) report_oldest();
}

LoadWindow& WindowCounter::window(Entry entry) {
    if (latest_ == nullptr || entry.due < latest_start_ || entry.due >= latest_start_ + 1s) {
        const auto index = (entry.due - oldest_) / 1s;
        while (std::ssize(seconds_) <= index) seconds_.emplace_back(tags_.size());
        latest_ = seconds_[static_cast<std::size_t>(index)].data();
        latest_start_ = oldest_ + index * 1s;
    }
    return latest_[entry.tag];
}

void WindowCounter::report_oldest() {
    for (std::size_t tag = 0; tag < tags_.size(); ++tag) {
        auto& report = window({oldest_, tag});
        report.load = context_.name;
        report.tag = tags_[tag];
        report.start = start_ + oldest_;
        context_.on_window(std::move(report));
    }
    latest_ = nullptr;
    seconds_.pop_front();
    ++oldest_;
}

}  // namespace peakproof
