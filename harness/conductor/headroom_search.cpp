#include "harness/conductor/headroom_search.hpp"

#include <cmath>

#include <fmt/format.h>

namespace peakproof {
namespace {

constexpr double close_enough = 1.05;

}  // namespace

std::optional<double> HeadroomSearch::next() const {
    if (trials_.empty()) return 1;
    // A run that proves nothing as written, say for a fault that misses, would prove nothing at another rate.
    if (trials_.size() >= most_trials_ || trials_.front().decision == Decision::inconclusive) return std::nullopt;
    double low = 1 / widest_;
    if (const auto held = highest_that_held()) {
        low = held->multiple;
    } else {
        // A lighter load that proves nothing, with no strain, was too light: say, to set off scaling.
        for (const auto& trial : trials_) {
            if (trial.decision == Decision::inconclusive && !trial.strained) low = std::max(low, trial.multiple);
        }
    }
    const double high = next_above(low).value_or(Trial{widest_}).multiple;
    if (high / low <= close_enough) return std::nullopt;
    return std::round(std::sqrt(low * high) * 1000) / 1000;
}

std::optional<Trial> HeadroomSearch::highest_that_held() const {
    std::optional<Trial> found;
    for (const auto& trial : trials_) {
        if (trial.decision == Decision::go && (!found || trial.multiple > found->multiple)) found = trial;
    }
    return found;
}

std::optional<Trial> HeadroomSearch::lowest_that_failed() const {
    std::optional<Trial> found;
    for (const auto& trial : trials_) {
        if (trial.decision == Decision::no_go && (!found || trial.multiple < found->multiple)) found = trial;
    }
    return found;
}

std::optional<Trial> HeadroomSearch::next_above(double multiple) const {
    std::optional<Trial> found;
    for (const auto& trial : trials_) {
        if (trial.multiple > multiple && (!found || trial.multiple < found->multiple)) found = trial;
    }
    return found;
}

bool HeadroomSearch::is_lower_bound() const {
    const auto held = highest_that_held();
    return held && next_above(held->multiple).value_or(Trial()).decision != Decision::no_go;
}

std::string HeadroomSearch::answer() const {
    const auto held = highest_that_held();
    const auto failed = lowest_that_failed();
    auto text = held ? fmt::format("Holds {} {:.2f}× the expected peak", is_lower_bound() ? "to at least" : "at",
                                   held->multiple)
                     : "No trial held";
    const auto next = next_above(held ? held->multiple : 0);
    if (!next) return text + (held ? "; nothing gave way." : ".");
    if (next->decision == Decision::no_go || (failed && !held)) {
        return fmt::format("{}; {} gives way first, at {:.2f}×: {}", text, failed->check, failed->multiple,
                           failed->summary);
    }
    if (failed) text += fmt::format("; {} had given way by {:.2f}×", failed->check, failed->multiple);
    return fmt::format("{}; the trial at {:.2f}× proved nothing: {}", text, next->multiple, next->summary);
}

}  // namespace peakproof
