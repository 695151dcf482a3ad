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
    const double low = highest_that_held().value_or(Trial{1 / widest_}).multiple;
    const double high = lowest_that_did_not().value_or(Trial{widest_}).multiple;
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

std::optional<Trial> HeadroomSearch::lowest_that_did_not() const {
    std::optional<Trial> found;
    for (const auto& trial : trials_) {
        if (trial.decision != Decision::go && (!found || trial.multiple < found->multiple)) found = trial;
    }
    return found;
}

bool HeadroomSearch::is_lower_bound() const {
    return lowest_that_did_not().value_or(Trial()).decision != Decision::no_go;
}

std::string HeadroomSearch::answer() const {
    const auto held = highest_that_held();
    const auto broke = lowest_that_did_not();
    auto text =
        held ? fmt::format("Holds at {}{:.2f}× the expected peak", is_lower_bound() ? "at least " : "", held->multiple)
             : "No trial held";
    if (!broke) return text + "; nothing gave way.";
    if (is_lower_bound())
        return fmt::format("{}; the trial at {:.2f}× proved nothing: {}", text, broke->multiple, broke->summary);
    return fmt::format("{}; {} gives way first, at {:.2f}×: {}", text, broke->check, broke->multiple, broke->summary);
}

}  // namespace peakproof
