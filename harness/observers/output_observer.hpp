#pragma once

#include "generators/kafka/numbering.hpp"
#include "harness/observers/observer.hpp"

namespace peakproof {

/// Every agent runs one for each output, because only it knows what became of its own messages, and when they were due.
std::unique_ptr<Observer> make_output_observer(const Scenario& scenario, const Output& output,
                                               const Numbering& numbering);

}  // namespace peakproof
