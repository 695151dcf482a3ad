#include "harness/patch/audit_patch.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/ranges.h>

#include "checks/audit/audit.hpp"
#include "harness/patch/audit_changes.hpp"
#include "harness/patch/line_diff.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

constexpr std::string_view not_rehearsed =
    "Not rehearsed: these pools fit the connection budget, and only a run shows that they carry the load.";

audit::Report audit_with(const Sources& sources, std::span<const FileEdit> files) {
    Mirror mirror;
    sources.copy_to(mirror);
    for (const auto& file : files) sources.put(mirror, file.path, file.after);
    auto objects = sources.read(mirror, sources.overrides);
    std::erase_if(objects, [](const yaml::Node& object) { return object.key == scenario_key; });
    return audit::audit_objects(objects, sources.options);
}

std::string line_about(const NewValue& cut, const Placement& placement) {
    const auto change = fmt::format("{}: {} to {}", cut.object.name, cut.key.empty() ? "its pool" : cut.key, cut.to);
    if (const auto& at = placement.at)
        return "  " + printable(fmt::format("{} ({}:{})", change, at->file, at->line)) + "\n";
    auto text = "  " + printable(fmt::format("{} is left out. {}", change, placement.why_not)) + "\n";
    for (const auto line : lines_of(placement.snippet))
        text += "    " + printable(line.substr(0, line.find('\n'))) + "\n";
    return text;
}

json::object sarif_replacement(const Lines& before, const Lines& after, const Stretch& stretch) {
    json::object region{{"startLine", stretch.old_begin + 1}, {"startColumn", 1}};
    // With no column, a region ends where its last line does.
    if (stretch.old_end > stretch.old_begin && !before[stretch.old_end - 1].ends_with('\n')) {
        region["endLine"] = stretch.old_end;
    } else {
        region["endLine"] = stretch.old_end + 1;
        region["endColumn"] = 1;
    }
    auto text =
        fmt::to_string(fmt::join(std::span(after).subspan(stretch.new_begin, stretch.new_end - stretch.new_begin), ""));
    if (stretch.old_begin == 0) boost::replace_first(text, "\xef\xbb\xbf", "");  // No column counts a byte order mark.
    return {{"deletedRegion", std::move(region)}, {"insertedContent", json::object{{"text", text}}}};
}

json::object sarif_change(const FileEdit& file) {
    const auto before = file.before ? lines_of(*file.before) : Lines();
    const auto after = lines_of(file.after);
    json::array replacements;
    for (const auto& stretch : changed_lines(before, after))
        replacements.push_back(sarif_replacement(before, after, stretch));
    const auto uri = boost::urls::encode(shown_path(file.path), boost::urls::unreserved_chars + '/');
    return {{"artifactLocation", json::object{{"uri", uri}}}, {"replacements", std::move(replacements)}};
}

}  // namespace

AuditPatch patch_for(const Sources& sources, const audit::Report& report) {
    AuditPatch made{.cuts = pool_cuts(report)};
    if (made.cuts.empty()) return made;
    made.patch = make_patch(sources, std::vector<Change>(std::from_range, made.cuts));
    const auto again = audit_with(sources, made.patch.files);
    made.verdict = again.verdict;
    for (const auto& finding : again.findings) {
        const bool counts = finding.severity == audit::Severity::error || finding.is_question;
        if (counts && !std::ranges::contains(made.rules_left, finding.rule)) made.rules_left.push_back(finding.rule);
    }
    return made;
}

std::string patch_file_text(const AuditPatch& made, const fs::path& folder) {
    return fmt::format("{}\n\n{}", not_rehearsed, unified_diff(made.patch.files, folder));
}

bool is_audit_patch(std::string_view text) {
    return text.starts_with(not_rehearsed);
}

std::string summary_of(const AuditPatch& made, const fs::path& patch_file) {
    if (made.cuts.empty())
        return "No patch was written: no budget is over its limit by what smaller pools would mend.\n";
    const bool is_written = !made.patch.files.empty();
    auto text = is_written ? fmt::format("Wrote {}, for `patch -p1`. {}\n", patch_file.string(), not_rehearsed)
                           : "No patch was written.\n";
    for (const auto& [cut, placement] : std::views::zip(made.cuts, made.patch.placements))
        text += line_about(cut, placement);
    if (!is_written) return text;
    return text + fmt::format("With it, the audit says {}{}{}.\n", decision_word(made.verdict),
                              made.rules_left.empty() ? "" : ", for ", fmt::join(made.rules_left, ", "));
}

json::value with_fixes(json::value log, const AuditPatch& made) {
    if (made.patch.files.empty()) return log;
    json::array changes;
    for (const auto& file : made.patch.files) changes.push_back(sarif_change(file));
    const json::object fix{{"description", json::object{{"text", not_rehearsed}}}, {"artifactChanges", changes}};
    for (auto& result : log.at_pointer("/runs/0/results").as_array()) {
        if (text_at(result, "/ruleId").starts_with("over-")) result.as_object()["fixes"].emplace_array().push_back(fix);
    }
    return log;
}

}  // namespace peakproof::patch
