#pragma once

#include <functional>
#include <memory>

#include "model/history/history.hpp"
#include "support/files.hpp"

namespace peakproof {

/// Reads a history's file bit by bit, while it may still be growing.
class HistoryTail {
public:
    explicit HistoryTail(const fs::path& file);
    ~HistoryTail();

    /// Hands over each record that is new since the last call. A hole in a source's sequence numbers becomes a Gap.
    /// Returns whether the file ends cleanly there. Throws BadInput if it is no history, or of a newer format.
    bool read(const std::function<void(Record&&)>& take);

    const Header& header() const;  ///< Once `read` has returned.

private:
    class Implementation;
    std::unique_ptr<Implementation> implementation_;
};

void add_record(History& history, Record record);

}  // namespace peakproof
