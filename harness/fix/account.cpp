#include "harness/fix/account.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "harness/report/markdown.hpp"
#include "harness/report/wording.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace peakproof::fixing {
namespace {

using report::sentence;

/// A problem and the lines under it, which the terminal and the Markdown both say.
struct Paragraph {
    bool is_patched = false;
    std::string found;
    std::vector<std::string> lines;
    std::string snippet;
};

std::string place_of(const patch::Placement& placement) {
    const auto& at = placement.at.value();
    const auto file = fs::proximate(at.file).string();
    return at.line > 0 ? fmt::format("{}:{}", file, at.line) : file;
}

std::vector<Paragraph> paragraphs_of(const Account& account) {
    std::vector<Paragraph> paragraphs;
    auto placement = account.proposal.patch().placements.begin();
    for (const auto& [cause, found, option] : account.proposal.chosen()) {
        auto& lines = paragraphs.emplace_back(true, found).lines;
        bool is_in_scenario = false;
        for (const auto& step : option.steps) {
            is_in_scenario |= placement->is_in_scenario;
            lines.push_back(sentence(fmt::format("{} ({})", step.words(), place_of(*placement++))));
        }
        if (is_in_scenario)
            lines.emplace_back("The scenario sets that, so make the same change where production does.");
        if (!option.why.empty()) lines.push_back(option.why);
        if (!option.other_way.empty()) lines.push_back(sentence("or " + option.other_way));
    }
    for (const auto& declined : account.proposal.declined())
        paragraphs.push_back({false, declined.found, {declined.advice}, declined.snippet});
    // Nothing above says why a run was INCONCLUSIVE.
    const auto& last = account.after != nullptr ? *account.after : account.before;
    const bool is_unexplained = account.proposal.declined().empty() && (account.is_rehearsed || !account.has_patch());
    for (const auto& check : last.checks) {
        if (is_unexplained && check.status == Status::inconclusive && !check.waived)
            paragraphs.push_back({false, check.name + ": " + check.summary, {check.fix}});
    }
    for (auto& paragraph : paragraphs) std::erase(paragraph.lines, "");
    return paragraphs;
}

std::string load_in_words(const Verdict& verdict, const std::string& name) {
    const auto load = std::ranges::find(verdict.load, name, &LoadResult::name);
    if (load == verdict.load.end() || load->total.latency.count() == 0) return "not measured";
    return fmt::format("{} of {} failed; p99 {}", format_count(load->total.failed), format_count(load->total.scheduled),
                       format_duration(load->total.latency.percentile(99)));
}

std::string check_in_words(const Verdict& verdict, const std::string& name) {
    const auto check = std::ranges::find(verdict.checks, name, &CheckResult::name);
    return check == verdict.checks.end() ? "not reported"
                                         : fmt::format("{} {}", report::status_mark(*check), check->summary);
}

std::string unlike_in_words(const Account& account) {
    return fmt::format("Unlike production: {}.", fmt::join(account.unlike_production, "; "));
}

/// Each load, and each check that did not pass in both runs.
std::vector<report::Row> figures_of(const Account& account) {
    if (account.after == nullptr || !account.has_patch()) return {};
    const auto& before = account.before;
    const auto& after = *account.after;
    std::vector<report::Row> rows;
    rows.reserve(before.load.size());
    for (const auto& load : before.load)
        rows.push_back({{load.name, load_in_words(before, load.name), load_in_words(after, load.name)}});
    std::set<std::string> names;
    for (const auto* verdict : {&before, &after}) {
        for (const auto& check : verdict->checks) {
            if (check.status != Status::pass && !report::is_diagnosis(check) && names.insert(check.name).second)
                rows.push_back({{check.name, check_in_words(before, check.name), check_in_words(after, check.name)}});
        }
    }
    return rows;
}

}  // namespace

std::string Account::status() const {
    if (before.decision == Decision::go) return "NOTHING TO FIX: the run gave GO.";
    if (!has_patch())
        return before.decision == Decision::no_go ? "NO PATCH: no setting that peakproof can edit mends this."
                                                  : "NO PATCH: the run was INCONCLUSIVE, so no cause is known.";
    if (is_proved()) return "PROVED: a real rerun with this patch gave GO.";
    if (!is_rehearsed || after == nullptr) return "NOT PROVED: this patch has not been rehearsed as it stands.";
    return fmt::format("NOT PROVED: the rerun with this patch gave {}.",
                       after->decision == Decision::no_go ? "NO-GO" : "INCONCLUSIVE");
}

std::string terminal_text(const Account& account) {
    auto out = account.status() + "\n";
    if (!account.unlike_production.empty()) out += printable(unlike_in_words(account)) + "\n";
    for (const auto& paragraph : paragraphs_of(account)) {
        out += fmt::format("\n{} {}\n", paragraph.is_patched ? "Patched:" : "Left to do:", printable(paragraph.found));
        for (const auto& line : paragraph.lines) out += fmt::format("    {}\n", printable(line));
        for (const auto& line : split(paragraph.snippet, '\n')) {
            if (!line.empty()) out += fmt::format("        {}\n", printable(line));
        }
    }
    if (!account.cost.empty())
        out += fmt::format("\nCost: {}\n", printable(fmt::to_string(fmt::join(account.cost, " "))));
    for (const auto& row : figures_of(account))
        out += fmt::format("\n{}\n    Before: {}\n    After:  {}\n", printable(row.cells[0]), printable(row.cells[1]),
                           printable(row.cells[2]));
    return out;
}

std::string markdown_text(const Account& account) {
    using report::escaped;
    auto out = fmt::format("## {} {}\n\n**{}**\n\n", account.has_patch() ? "Hold the peak in" : "What is left to do in",
                           escaped(account.scenario), escaped(account.status()));
    if (!account.unlike_production.empty()) out += escaped(unlike_in_words(account)) + "\n\n";
    for (const auto& paragraph : paragraphs_of(account)) {
        out += fmt::format("**{}** {}\n\n", paragraph.is_patched ? "Cause:" : "Left to do:", escaped(paragraph.found));
        for (const auto& line : paragraph.lines) out += fmt::format("- {}\n", escaped(line));
        out += '\n';
        if (paragraph.snippet.empty()) continue;
        // Unlike a fenced one, an indented block cannot be closed by anything that it holds.
        out += "By hand:\n\n";
        for (const auto& line : split(paragraph.snippet, '\n')) out += fmt::format("    {}\n", printable(line));
        out += '\n';
    }
    if (!account.cost.empty())
        out += fmt::format("**Cost:** {}\n\n", escaped(fmt::to_string(fmt::join(account.cost, " "))));
    out += report::table({"", "Before", "After"}, figures_of(account));
    const auto reports =
        account.runs | std::views::transform([](const std::string& run) { return "`" + run + "/report.html`"; });
    return out + fmt::format("Reports: {}.\n", fmt::join(reports, ", "));
}

std::string json_text(const Account& account) {
    json::array changes;
    auto placement = account.proposal.patch().placements.begin();
    for (const auto& chosen : account.proposal.chosen()) {
        for (const auto& step : chosen.option.steps)
            changes.push_back({{"cause", chosen.cause},
                               {"setting", step.subject},
                               {"from", step.from},
                               {"to", step.to},
                               {"at", place_of(*placement++)}});
    }
    json::array left;
    for (const auto& declined : account.proposal.declined())
        left.push_back({{"cause", declined.cause},
                        {"summary", declined.found},
                        {"advice", declined.advice},
                        {"snippet", declined.snippet}});
    const json::object all{{"proved", account.is_proved()},
                           {"changes", changes},
                           {"left", left},
                           {"cost", to_json(account.cost)},
                           {"unlike_production", to_json(account.unlike_production)},
                           {"runs", to_json(account.runs)}};
    return json::serialize(all) + "\n";
}

}  // namespace peakproof::fixing
