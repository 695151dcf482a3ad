#pragma once

#include <stdexcept>
#include <string>

namespace peakproof {

enum class ExitCode { go = 0, no_go = 1, inconclusive = 2, bad_input = 3, harness_failed = 4, interrupted = 130 };

/// The user's input is wrong. Any other exception means that the harness or its environment failed.
struct BadInput : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Interrupted : std::runtime_error {
    Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace peakproof
