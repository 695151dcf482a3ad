#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "model/history/history_file.hpp"
#include "model/history/latest.hpp"

namespace peakproof {

/// The run's clock, and the one door through which events reach the history. Any thread may call.
class RunLog {
public:
    /// Twice what a pod's outbox holds. A disk that falls further behind counts as failed, which bounds the memory.
    static constexpr std::size_t most_unwritten = 100'000;

    /// Recording never throws, and never waits for the disk; destruction does wait. A failed write goes to
    /// `on_failure`, once, and clean-up goes on unrecorded.
    RunLog(const fs::path& file, const Header& header, const Secrets& secrets,
           std::function<void(const std::string&)> on_failure);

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
    void keep_writing(const std::stop_token& stop);
    std::deque<Record> take_unwritten();
    void fail(const std::string& reason);

    Clock::time_point origin_ = Clock::now();
    std::function<void(const std::string&)> on_failure_;
    fs::path file_;
    HistoryWriter writer_;  ///< The flusher's alone.
    mutable std::recursive_mutex mutex_;
    std::deque<Record> unwritten_;
    bool failed_ = false;
    Latest latest_;
    std::int64_t sequence_ = 0;
    std::jthread flusher_;
};

}  // namespace peakproof
