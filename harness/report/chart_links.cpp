#include <ranges>

#include "harness/report/charts.hpp"
#include "harness/report/wording.hpp"

namespace peakproof::report {
namespace {

using ChartKind = ChartKey::Kind;

std::vector<ChartKey> charts_of(const Exhibit& exhibit) {
    if (const auto* slo = std::get_if<SloResult>(&exhibit))
        return {{slo->by_latency ? ChartKind::latency : ChartKind::rate, slo->load}};
    if (const auto* budget = std::get_if<ConnectionBudget>(&exhibit))
        return {{ChartKind::connections, budget->database}};
    if (const auto* steps = std::get_if<ScaleUp>(&exhibit)) return {{ChartKind::pods, steps->workload}};
    if (const auto* lag = std::get_if<ConsumerLag>(&exhibit))
        return {ChartKey::seen_by(SourceId::lag(lag->group, lag->topic))};
    return {};
}

/// The kind of chart on which a setting shows, where it has one of its own.
std::optional<ChartKind> chart_kind_of(std::optional<Setting> setting) {
    if (setting == Setting::cpu_limit || setting == Setting::cpu_request) return ChartKind::cpu;
    if (setting == Setting::memory_limit) return ChartKind::memory;
    if (setting == Setting::processes || setting == Setting::threads) return ChartKind::waits;
    return std::nullopt;
}

std::vector<ChartKey> charts_of(const SourceId& source, const CheckResult& check) {
    const auto& name = source.target.name;
    if (source.kind == SourceKind::keys) return {ChartKey::seen_by(SourceId::redis(name))};
    if (source.kind == SourceKind::host) return {};
    if (source.kind != SourceKind::postgres) return {ChartKey::seen_by(source)};
    return {{check.type == "connection_hold" ? ChartKind::sessions : ChartKind::connections, name}};
}

/// The best first. Not all of them need have been drawn.
std::vector<ChartKey> charts_about(const CheckResult& check) {
    auto keys = charts_of(check.exhibit);
    for (const auto& fix : check.fixes) {
        if (const auto kind = chart_kind_of(fix.setting); kind && fix.object) keys.push_back({*kind, fix.object->name});
    }
    // A diagnosis reads every source, so none of them is its own.
    if (!is_diagnosis(check)) {
        for (const auto& source : check.sources | std::views::reverse) keys.append_range(charts_of(source, check));
    }
    for (const auto& fix : check.fixes) {
        if (!fix.object) continue;
        const auto& name = fix.object->name;
        const bool of_pool = fix.setting == Setting::pool_size || fix.setting == Setting::pool_overflow;
        if (is_diagnosis(check) && (of_pool || !fix.setting)) keys.push_back({ChartKind::waits, name});
        keys.push_back({ChartKind::pods, name});
    }
    return keys;
}

}  // namespace

std::size_t chart_for(const CheckResult& check, const ChartSheet& sheet) {
    for (const auto& key : charts_about(check)) {
        if (const auto found = std::ranges::find(sheet.keys, key); found != sheet.keys.end())
            return static_cast<std::size_t>(found - sheet.keys.begin());
    }
    if (!is_diagnosis(check)) return 0;
    // Its fix names no object, so any chart that shows the waiting will do.
    const auto kind = check.cause.starts_with("database_") ? ChartKind::sessions : ChartKind::waits;
    const auto found = std::ranges::find(sheet.keys, kind, &ChartKey::kind);
    return found != sheet.keys.end() ? static_cast<std::size_t>(found - sheet.keys.begin()) : 0;
}

}  // namespace peakproof::report
