#pragma once

#include <string_view>

#include "support/error.hpp"

namespace peakproof {

enum class Decision { go, no_go, inconclusive };

constexpr std::string_view decision_word(Decision decision) {
    return decision == Decision::go ? "GO" : decision == Decision::no_go ? "NO-GO" : "INCONCLUSIVE";
}

constexpr std::string_view decision_code(Decision decision) {
    return decision == Decision::go ? "go" : decision == Decision::no_go ? "no-go" : "inconclusive";
}

constexpr ExitCode exit_code(Decision decision) {
    return decision == Decision::go      ? ExitCode::go
           : decision == Decision::no_go ? ExitCode::no_go
                                         : ExitCode::inconclusive;
}

}  // namespace peakproof
