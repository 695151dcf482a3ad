#pragma once

#include <thread>

#include "harness/conductor/halt.hpp"
#include "harness/conductor/recent_history.hpp"
#include "model/history/history_tail.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

/// Judges a run from its history's file while that grows.
class EarlyJudge {
public:
    EarlyJudge(fs::path file, const Catalogue& catalogue);

    /// Takes in what is new. Returns the name of a check whose failure is certain.
    std::optional<std::string> look();

private:
    fs::path file_;
    HistoryTail tail_;
    Scenario scenario_;
    std::optional<RecentHistory> recent_;
};

/// Halts the run once its NO-GO is certain, unless the thread is stopped first. If it cannot judge, it says so, and
/// the run goes on to its end.
std::jthread halt_when_certain(fs::path file, const Catalogue& catalogue, Halt& halt,
                               std::function<void(const std::string&)> say);

}  // namespace peakproof
