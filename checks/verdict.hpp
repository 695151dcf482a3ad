#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/facts/timeline.hpp"
#include "model/history/history.hpp"
#include "model/scenario/scenario.hpp"
#include "support/decision.hpp"

namespace peakproof {

struct Run {
    const Scenario& scenario;
    const History& history;
};

BOOST_DEFINE_ENUM_CLASS(Status, pass, fail, inconclusive)

/// Accepts a check's failure until the end of a day, in UTC.
struct Waiver {
    std::string reason;
    std::string expires;

    void describe(Fields& fields);
    bool in_force(const Header& header) const;
};

/// A figure to compare between runs. Higher is worse.
struct Measure {
    enum class Unit { seconds, share };

    std::string name;
    double value = 0;
    Unit unit = Unit::seconds;
    double noise = 0;  ///< A change no larger than this means nothing.
};

struct CheckResult {
    Status status = Status::inconclusive;
    std::string cause;  ///< A stable code; empty for a pass.
    std::string summary;
    std::string fix;
    std::vector<std::string> details;
    json::object evidence;
    std::optional<Span> when;  ///< When it went wrong.
    /// What a failure did to the system, as in "while orders was out of connections". One with none is a symptom.
    std::string condition;
    std::vector<std::string> observers;  ///< A pass stands only if these were never blind.
    std::vector<Measure> measures;
    std::string question;  ///< What the check asks, for a reader who does not know Kubernetes.
    std::optional<Waiver> waiver;
    bool waived = false;  ///< It failed, and its waiver was in force.
    std::string name;
    std::string type;  ///< "evidence" for something that a GO needs and the run lacks.

    bool blocks() const { return status == Status::fail && !waived; }
};

/// Gives a result what every result of its check has.
inline CheckResult answering(std::string question, std::vector<std::string> observers, CheckResult result) {
    result.question = std::move(question);
    result.observers = std::move(observers);
    return result;
}

inline constexpr std::string_view evidence_type = "evidence";

struct FaultResult {
    std::string name;
    std::string type;
    std::optional<Duration> applied, observed, reverted;
    std::string effect;  ///< How it was seen to work.
    std::vector<std::string> missed;
};

struct LoadResult {
    std::string name;
    LoadWindow total;
};

struct Verdict {
    Decision decision = Decision::inconclusive;
    std::vector<CheckResult> checks;  ///< Causes, then their symptoms, then what is missing, then passes.
    std::vector<FaultResult> faults;
    std::vector<LoadResult> load;
};

Verdict judge(const Run& run);
ExitCode exit_code(const Verdict& verdict);

}  // namespace peakproof
