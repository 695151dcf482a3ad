#include "model/history/run_log.hpp"

#include "support/waiting.hpp"

namespace peakproof {

RunLog::RunLog(const fs::path& file, const Header& header, const Secrets& secrets,
               std::function<void(const std::string&)> on_failure)
    : on_failure_(std::move(on_failure)),
      writer_(std::in_place, file, header, secrets),
      flusher_([this](const std::stop_token& stop) {
          while (sleep_for(500ms, stop)) write(&HistoryWriter::flush);
      }) {}

RunLog::~RunLog() {
    flusher_ = {};
    write(&HistoryWriter::finish);
}

void RunLog::record(Event event, std::optional<Duration> at) {
    const std::scoped_lock lock(mutex_);
    relay({at.value_or(now()), "cli", sequence_++, std::move(event)});
}

void RunLog::relay(const Record& record) {
    const std::scoped_lock lock(mutex_);
    latest_.apply(record);
    write([&](HistoryWriter& writer) { writer.append(record); });
}

void RunLog::write(const std::function<void(HistoryWriter&)>& action) {
    const std::scoped_lock lock(mutex_);
    try {
        if (writer_) action(*writer_);
    } catch (const std::exception& error) {
        writer_.reset();
        on_failure_(error.what());
    }
}

}  // namespace peakproof
