#include <algorithm>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "checks/audit/rules.hpp"
#include "support/text.hpp"

namespace peakproof::audit {
namespace {

// More would bury the sentence. JSON and SARIF list them all.
constexpr std::size_t most_names_shown = 8;

std::string suppression_reason(const Object* object, std::string_view rule) {
    if (object == nullptr) return {};
    return std::string(
        trim(object->root.at("metadata.annotations")[std::string(suppression_prefix).append(rule)].text()));
}

}  // namespace

Finding Reporter::finding_about(const Object* object, const Workload* workload, const yaml::Location& where) const {
    Finding finding{std::string(rule_.id), rule_.severity, rule_.is_question(),
                    workload != nullptr ? workload->name() : "",
                    where.file || object == nullptr ? where : object->root.where()};
    if (auto& reason = finding.suppressed_because; rule_.can_be_suppressed()) {
        reason = suppression_reason(object, rule_.id);
        if (reason.empty() && workload != nullptr) reason = suppression_reason(workload->object, rule_.id);
    }
    return finding;
}

void Reporter::add(const Workload& workload, const yaml::Location& where, std::string message, std::string fix) {
    add(workload.object, &workload, where, std::move(message), std::move(fix));
}

void Reporter::add(const Object* object, const Workload* workload, const yaml::Location& where, std::string message,
                   std::string fix) {
    auto finding = finding_about(object, workload, where);
    finding.message = std::move(message);
    finding.fix = std::move(fix);
    (finding.suppressed_because.empty() ? report_.findings : report_.suppressed).push_back(std::move(finding));
}

void Reporter::add_shared(const Workload& workload, const yaml::Location& where, const Wording& wording) {
    share(finding_about(workload.object, &workload, where), workload.label(), wording);
}

void Reporter::add_shared(const Autoscaler& scaler, const yaml::Location& where, const Wording& wording) {
    add_shared(*scaler.object, wording, scaler.workload, where);
}

void Reporter::add_shared(const Object& object, const Wording& wording, const Workload* workload,
                          const yaml::Location& where) {
    share(finding_about(&object, workload, where), object.title(), wording);
}

void Reporter::share(Finding finding, const std::string& name, const Wording& wording) {
    const auto key =
        fmt::format("{}\n{}\n{}\n{}", wording.before, wording.after, wording.fix, finding.suppressed_because);
    const auto [found, is_new] = group_index_.try_emplace(key, groups_.size());
    if (is_new) groups_.push_back({finding, wording});
    auto& group = groups_[found->second];
    if (!group.seen.insert(finding.where.to_string() + " " + name + " " + wording.detail).second) return;
    if (!is_new) group.finding.others.push_back({finding.workload, finding.where});
    const auto [detail, is_new_detail] = group.detail_index.try_emplace(wording.detail, group.names.size());
    if (is_new_detail) group.names.emplace_back(wording.detail, std::vector<std::string>());
    auto& names = group.names[detail->second].second;
    if (group.seen.insert(name + " " + wording.detail).second) names.push_back(name);
}

void Reporter::finish() {
    for (auto& group : std::exchange(groups_, {})) {
        std::vector<std::string> parts;
        for (const auto& [detail, names] : group.names | std::views::take(most_names_shown))
            parts.push_back(listed(names) + (detail.empty() ? "" : " (" + detail + ")"));
        if (group.names.size() > parts.size()) parts.emplace_back("and others");
        auto& finding = group.finding;
        finding.message = fmt::format("{}{}{}", group.wording.before, fmt::join(parts, "; "), group.wording.after);
        finding.fix = group.wording.fix;
        if (std::ranges::all_of(finding.others,
                                [&](const Concerned& other) { return other.workload == finding.workload; }))
            boost::replace_all(finding.fix, "WORKLOAD", finding.workload);
        (finding.suppressed_because.empty() ? report_.findings : report_.suppressed).push_back(std::move(finding));
    }
}

bool Reporter::has_questions() const {
    return std::ranges::any_of(report_.findings, &Finding::is_question);
}

}  // namespace peakproof::audit
