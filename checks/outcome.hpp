#pragma once

// What a check may say. None of it is a pass: only `conclude`, in verdict.cpp, makes one.

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "checks/evidence/doubt.hpp"
#include "checks/evidence/load.hpp"
#include "checks/exhibits.hpp"
#include "model/scenario/fix.hpp"

namespace peakproof {

/// How much chance a check had to fail, as in "312 requests that reached a leaving pod".
struct Exposure {
    std::int64_t tried = 0;
    std::int64_t needed = 1;
    std::string noun;  ///< Singular.
    std::string that;
    std::string remedy;  ///< How to get more.

    std::string words() const;
};

/// Nothing broke. That is a pass if the exposure is enough, and all that the check read was sound.
struct Held {
    std::string summary;
    Exposure exposure;
    std::vector<NotShown> not_shown;
    std::vector<std::string> details;
    std::optional<Duration> time_limit;  ///< For a check whose limits are all times, the one that must bite.
};

struct Broken {
    std::string cause;  ///< A stable code.
    std::string summary;
    std::vector<Fix> fixes;
    std::vector<std::string> details;
    std::optional<Span> when;
    /// What it did to the system, as in "while orders was out of connections". A failure with none is a symptom.
    std::string condition;
    /// It rests on something not having been seen, and so on its sources having been sound.
    bool by_absence = false;
    std::optional<Strain> excuse;  ///< The rehearsal's own strain, where that could explain it.
};

struct Outcome : std::variant<Held, Broken, Doubt> {
    using variant::variant;

    std::string& summary() {
        return visit([](auto& each) -> std::string& { return each.summary; });
    }
    std::vector<std::string>& details() {
        return visit([](auto& each) -> std::vector<std::string>& { return each.details; });
    }
    /// A failure outranks a doubt, and so does one that is excused, which says more.
    int gravity() const;

private:
    template <class Visitor>
    std::invoke_result_t<Visitor, Held&> visit(Visitor visitor) {
        return std::visit(visitor, static_cast<variant&>(*this));
    }
};

/// A limit this many times all that the run could offer says nothing of the run. An honest one is far inside it.
inline constexpr int out_of_reach = 100;

/// For a limit that is so loose that nothing in this run could have broken it.
Doubt cannot_break(const std::string& why);

/// A figure to compare between runs. Higher is worse.
struct Measure {
    enum class Unit { seconds, share };

    std::string name;
    double value = 0;
    Unit unit = Unit::seconds;
    double noise = 0;  ///< A change no larger than this means nothing.
};

/// What a check measured, whatever its outcome.
struct Figures {
    json::object evidence;  ///< For verdict.json alone. Reports draw from `exhibit`.
    std::vector<Measure> measures;
    Exhibit exhibit;
};

}  // namespace peakproof
