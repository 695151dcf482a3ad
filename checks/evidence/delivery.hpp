#pragma once

#include "checks/evidence/doubt.hpp"
#include "checks/evidence/run.hpp"

namespace peakproof::inline facts {

/// What became of a load, and whether that was the peak that the scenario asked for.
struct Delivery {
    std::string load;
    LoadWindow total;
    std::optional<Doubt> doubt;  ///< It was late, unfinished, or not served.
    json::object figures;        ///< For the doubt.
    std::optional<NotShown> not_shown;
};

Delivery delivery_of(const Run& run, const std::string& load);

}  // namespace peakproof::inline facts
