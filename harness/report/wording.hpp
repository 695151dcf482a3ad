#pragma once

#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof::report {

/// Valid UTF-8 with no control or direction characters: a line break or tab becomes a space.
std::string printable(std::string_view text);

std::string_view decision_word(Decision decision);  ///< "NO-GO"
std::string_view status_mark(const CheckResult& check);

/// "month-end (as-launched, pool=7)"
std::string subject(const Run& run);
/// "kind", or "context staging"; empty if no cluster came up.
std::string place(const History& history);
/// "3 of 5 checks failed"
std::string tally(const Verdict& verdict);
/// The cluster's own, then each setting that drifted.
std::vector<std::string> differences(const History& history);
/// Empty for a check with no waiver.
std::string waiver_words(const CheckResult& check);

}  // namespace peakproof::report
