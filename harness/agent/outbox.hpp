#pragma once

#include <deque>
#include <mutex>

#include "model/history/events.hpp"

namespace peakproof {

/// A pod's events, kept until the CLI has asked past them. When full it drops the oldest, and the hole in the
/// sequence numbers tells of the loss.
class Outbox {
public:
    Outbox(std::string source, std::size_t capacity) : source_(std::move(source)), capacity_(capacity) {}

    void add(Duration at, Event event) {
        const std::scoped_lock lock(mutex_);
        if (records_.size() == capacity_) records_.pop_front();
        records_.push_back({at, source_, next_sequence_++, std::move(event)});
    }

    /// Asking again with the same cursor gives the same records, so a lost reply loses nothing.
    std::vector<Record> from(std::int64_t cursor, std::size_t most) {
        const std::scoped_lock lock(mutex_);
        while (!records_.empty() && records_.front().sequence < cursor) records_.pop_front();
        return {records_.begin(), records_.begin() + static_cast<std::ptrdiff_t>(std::min(most, records_.size()))};
    }

private:
    std::string source_;
    std::size_t capacity_;
    std::mutex mutex_;
    std::deque<Record> records_;
    std::int64_t next_sequence_ = 0;
};

}  // namespace peakproof
