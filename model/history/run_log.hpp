#pragma once

#include <mutex>
#include <thread>

#include "model/history/history_file.hpp"
#include "model/history/latest.hpp"

namespace peakproof {

/// The run's clock, and the one door through which events reach the history. Any thread may call.
class RunLog {
public:
    /// Recording never throws: a failed write goes to `on_failure`, once, and clean-up goes on unrecorded.
    RunLog(const fs::path& file, const Header& header, const Secrets& secrets,
           std::function<void(const std::string&)> on_failure);
    ~RunLog();

    Clock::time_point origin() const { return origin_; }
    Duration now() const { return since(origin_); }

    void record(Event event, std::optional<Duration> at = {});
    void relay(const Record& record);  ///< From a pod, with its own time and sequence number.

    template <class Reader>
    auto read(const Reader& reader) const {
        const std::scoped_lock lock(mutex_);
        return reader(latest_);
    }

private:
    void write(const std::function<void(HistoryWriter&)>& action);

    Clock::time_point origin_ = Clock::now();
    std::function<void(const std::string&)> on_failure_;
    mutable std::recursive_mutex mutex_;
    std::optional<HistoryWriter> writer_;
    Latest latest_;
    std::int64_t sequence_ = 0;
    std::jthread flusher_;
};

}  // namespace peakproof
