#include "harness/conductor/fail_fast.hpp"

#include <ctime>

#include <fmt/format.h>

#include "checks/what_is_certain.hpp"
#include "model/scenario/stored_scenario.hpp"

namespace peakproof {
namespace {

constexpr Duration least_pause_in_judging = 1s;
/// So that judging takes under a twentieth of a core, however large the run.
constexpr int pause_for_each_unit_of_work = 20;

Duration own_thread_time() {
    timespec used{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + std::chrono::floor<Duration>(std::chrono::nanoseconds(used.tv_nsec));
}

}  // namespace

// The scenario is the stored one, as in the final verdict: its names match the history's, where secrets have aliases.
EarlyJudge::EarlyJudge(fs::path file, const Catalogue& catalogue) : file_(std::move(file)), tail_(file_) {
    std::vector<Record> first;
    tail_.read([&](Record&& record) { first.push_back(std::move(record)); });
    auto stored = tail_.header().scenario;
    scenario_ = reread_scenario(stored, {}, catalogue);
    recent_.emplace(scenario_.agents);
    for (auto& record : first) recent_->add(std::move(record));
}

std::optional<std::string> EarlyJudge::look() {
    auto& recent = recent_.value();
    tail_.read([&](Record&& record) { recent.add(std::move(record)); });
    const auto failure_in = [&](History history) {
        history.header = tail_.header();
        return certain_failure(scenario_, std::move(history), recent.judged());
    };
    if (!failure_in(recent.history())) return std::nullopt;
    // The last minutes only raise the suspicion. A run is stopped by nothing less than all of its history.
    History whole;
    HistoryTail(file_).read([&](Record&& record) {
        if (recent.is_settled(record)) add_record(whole, std::move(record));
    });
    return failure_in(std::move(whole));
}

std::jthread halt_when_certain(fs::path file, const Catalogue& catalogue, Halt& halt,
                               std::function<void(const std::string&)> say) {
    return std::jthread([file = std::move(file), &catalogue, &halt, say = std::move(say)](const std::stop_token& stop) {
        try {
            EarlyJudge early(file, catalogue);
            for (auto pause = least_pause_in_judging; sleep_for(pause, stop) && !halt.raised();) {
                const auto began = own_thread_time();
                if (const auto check = early.look()) {
                    say(fmt::format("Stopping early: {} has failed, and nothing later could change that", *check));
                    const auto [ending, message] = stopped_for(*check);
                    halt.raise(ending, message);
                }
                pause = std::max(least_pause_in_judging, pause_for_each_unit_of_work * (own_thread_time() - began));
            }
        } catch (const std::exception& error) {
            say(fmt::format("Warning: --fail-fast cannot judge this run, which goes on to its end: {}", error.what()));
        }
    });
}

}  // namespace peakproof
