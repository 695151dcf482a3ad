#include "model/history/run_log.hpp"

#include <fmt/format.h>

#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration flush_every = 500ms;

}  // namespace

RunLog::RunLog(const fs::path& file, const Header& header, const Secrets& secrets,
               std::function<void(const std::string&)> on_failure)
    : on_failure_(std::move(on_failure)),
      file_(file),
      writer_(file, header, secrets),
      flusher_([this](const std::stop_token& stop) { keep_writing(stop); }) {}

void RunLog::record(Event event, std::optional<Duration> at) {
    const std::scoped_lock lock(mutex_);
    relay({at.value_or(now()), "cli", sequence_++, std::move(event)});
}

void RunLog::relay(const Record& record) {
    const std::scoped_lock lock(mutex_);
    latest_.apply(record);
    if (unwritten_.size() == most_unwritten) {
        fail(fmt::format("cannot write {}: the disk is too slow, and {} events are waiting for it", file_.string(),
                         format_count(most_unwritten)));
    }
    if (!failed_) unwritten_.push_back(record);
}

// Without the lock, which the heartbeat to the pods needs.
void RunLog::keep_writing(const std::stop_token& stop) try {
    for (bool last = false; !last;) {
        last = !sleep_for(flush_every, stop);
        for (const auto& record : take_unwritten()) writer_.append(record);
        writer_.flush();
    }
    writer_.finish();
} catch (const std::exception& error) {
    fail(error.what());
}

std::deque<Record> RunLog::take_unwritten() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(unwritten_, {});
}

void RunLog::fail(const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(failed_, true)) on_failure_(reason);
}

}  // namespace peakproof
