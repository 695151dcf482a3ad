#include "harness/report/wording.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/ranges.h>

#include "support/text.hpp"

namespace peakproof::report {

std::string printable(std::string_view text) {
    using Utf8 = boost::locale::utf::utf_traits<char>;
    std::string clean;
    for (const auto* next = text.begin(); next != text.end();) {
        const auto* const first = next;
        const auto letter = Utf8::decode(next, text.end());
        const bool control = letter < 0x20 || (letter >= 0x7F && letter <= 0x9F);
        const bool direction = (letter >= 0x2028 && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
        if (letter == '\n' || letter == '\t') {
            clean += ' ';
        } else if (letter > 0x10FFFF || letter == 0xFFFE || letter == 0xFFFF) {
            clean += "\uFFFD";
            next = first + 1;
        } else if (!control && !direction) {
            clean.append(first, next);
        }
    }
    return clean;
}

std::string_view decision_word(Decision decision) {
    return decision == Decision::go ? "GO" : decision == Decision::no_go ? "NO-GO" : "INCONCLUSIVE";
}

std::string_view status_mark(const CheckResult& check) {
    if (check.status == Status::fail) return check.waived ? "!" : "✗";
    return check.status == Status::pass ? "✓" : "?";
}

std::string subject(const Run& run) {
    const auto& stored = run.history.header.scenario;
    std::vector<std::string> choices;
    if (!stored.variant.empty()) choices.push_back(stored.variant);
    for (const auto& [key, value] : stored.overrides) choices.push_back(fmt::format("{}={}", key, value));
    return choices.empty() ? run.scenario.name : fmt::format("{} ({})", run.scenario.name, fmt::join(choices, ", "));
}

std::string place(const History& history) {
    const auto& facts = history.all<ClusterFacts>();
    if (facts.empty()) return "";
    return facts.back().kind == "context" ? "context " + facts.back().name : facts.back().kind;
}

std::string tally(const Verdict& verdict) {
    const auto count = [&](const auto& matches) { return std::ranges::count_if(verdict.checks, matches); };
    const auto lacking = count([](const CheckResult& check) { return check.type == evidence_type; });
    const auto passed = count([](const CheckResult& check) { return check.status == Status::pass; });
    const auto failed = count(&CheckResult::blocks);
    const auto waived = count(&CheckResult::waived);
    const auto checks = std::ssize(verdict.checks) - lacking;
    auto words = fmt::format("{} of {} {}", failed > 0 ? failed : passed, counted(checks, "check"),
                             failed > 0 ? "failed" : "passed");
    if (waived > 0) words += fmt::format(", {} waived", counted(waived, "failure"));
    if (const auto open = checks - passed - failed - waived; open > 0) words += fmt::format(", {} inconclusive", open);
    if (lacking > 0 && failed == 0) words += ", but evidence is missing";
    return words;
}

std::vector<std::string> differences(const History& history) {
    const auto& facts = history.all<ClusterFacts>();
    auto found = facts.empty() ? std::vector<std::string>() : facts.back().differences;
    for (const auto& drift : history.all<Drift>()) {
        found.push_back(
            fmt::format("{} {} is {}, not {}", drift.workload, drift.setting, drift.rehearsal, drift.production));
    }
    return found;
}

std::string waiver_words(const CheckResult& check) {
    if (!check.waiver) return "";
    const std::string_view state = check.waived     ? "Waived until"
                                   : check.blocks() ? "Its waiver expired on"
                                                    : "Has an unused waiver, until";
    return fmt::format("{} {}: {}", state, check.waiver->expires, check.waiver->reason);
}

}  // namespace peakproof::report
