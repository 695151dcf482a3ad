#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof {

struct Trial {
    double multiple = 1;
    Decision decision = Decision::inconclusive;
    std::string check;  ///< The first that did not pass.
    std::string summary;
    bool strained = false;  ///< The generator or the host gave out.
};

/// Looks for the highest multiple of a load that holds. After the load as written, it halves the range between what
/// held and what did not, by ratio: five halvings narrow a range of 10× to 7.5%.
class HeadroomSearch {
public:
    HeadroomSearch(double widest, std::size_t most_trials) : widest_(widest), most_trials_(most_trials) {}

    std::optional<double> next() const;
    void add(Trial trial) { trials_.push_back(std::move(trial)); }

    const std::vector<Trial>& trials() const { return trials_; }
    std::optional<Trial> highest_that_held() const;
    std::optional<Trial> lowest_that_failed() const;
    /// Something held, and the system itself was never seen to give way just above it.
    bool is_lower_bound() const;
    std::string answer() const;

private:
    std::optional<Trial> next_above(double multiple) const;

    double widest_;
    std::size_t most_trials_;
    std::vector<Trial> trials_;
};

}  // namespace peakproof
