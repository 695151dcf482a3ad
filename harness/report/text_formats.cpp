#include <fmt/ranges.h>

#include "harness/report/forecast_wording.hpp"
#include "harness/report/formats.hpp"
#include "harness/report/headline.hpp"
#include "harness/report/markdown.hpp"
#include "harness/report/sections.hpp"
#include "harness/report/wording.hpp"

namespace peakproof::report {
namespace {

Markup test_case(const Run& run, const CheckResult& check) {
    const auto text = Markup::lines(fmt::format("{}\n{}", check.summary, fmt::join(lines_under(check), "\n")));
    auto outcome = Markup::of("<system-out>{}</system-out>", {text});
    if (check.waived) {
        outcome = Markup::of(R"(<skipped message="{}"/>{})", {waiver_words(check), outcome});
    } else if (check.status != Status::pass) {
        // Not `skipped`, which CI systems show as green.
        const char* element = check.status == Status::fail ? "failure" : "error";
        outcome =
            Markup::of(R"(<{} type="{}" message="{}">{}</{}>)", {element, check.cause, check.summary, text, element});
    }
    return Markup::of("    <testcase classname=\"{}\" name=\"{}\" time=\"0\">{}</testcase>\n",
                      {subject(run), check.name, outcome});
}

}  // namespace

std::string markdown(const Run& run, const Verdict& verdict, const Contents& contents) {
    const auto [lead, rest] = headline(run, verdict);
    auto out = fmt::format("## {}: {}\n\n**{}** {}{}{}\n\n", verdict_word(run.history, verdict), escaped(subject(run)),
                           escaped(sentence(lead)), meaning(run.history, verdict), rest.empty() ? "" : " ", rest);
    for (const auto& line : caveats(run.history, verdict)) out += escaped(line) + "\n\n";
    for (const auto& check : verdict.checks) {
        out += fmt::format("- {} **{}** {}\n", status_mark(check), is_diagnosis(check) ? "Cause:" : escaped(check.name),
                           escaped(check.summary));
        for (const auto& line : lines_under(check)) out += fmt::format("  - {}\n", escaped(line));
    }
    out += '\n' + table({}, contents.facts) + sections_text(contents.findings);
    return out + fmt::format("<details><summary>How far this run can be trusted</summary>\n\n{}</details>\n",
                             sections_text(contents.trust));
}

std::string junit(const Run& run, const Verdict& verdict) {
    Markup cases;
    for (const auto& check : verdict.checks) cases += test_case(run, check);
    const auto count = [&](const auto& matches) {
        return std::to_string(std::ranges::count_if(verdict.checks, matches));
    };
    const auto totals =
        Markup::of(R"(name="{}" tests="{}" failures="{}" errors="{}" time="{}")",
                   {subject(run), std::to_string(verdict.checks.size()), count(&CheckResult::blocks),
                    count([](const CheckResult& check) { return check.status == Status::inconclusive; }),
                    fmt::format("{:.3f}", to_seconds(run.history.end()))});
    return Markup::of(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {}>
  <testsuite {} skipped="{}" timestamp="{}">
{}  </testsuite>
</testsuites>
)",
                      {totals, totals, count(&CheckResult::waived), run.history.header.started.substr(0, 19), cases})
        .str();
}

}  // namespace peakproof::report
