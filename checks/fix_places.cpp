#include "checks/fix_places.hpp"

#include <ranges>

#include <fmt/ranges.h>

#include "manifests/field.hpp"

namespace peakproof {
namespace {

// An autoscaler's settings are filed under the workload that it scales.
std::string workload_behind(const ObjectRef& object, const Evidence& evidence) {
    if (object.kind != "HorizontalPodAutoscaler") return object.name;
    for (const auto& name : evidence.rehearsed()) {
        if (evidence.autoscaler_of(name) == object) return name;
    }
    return {};
}

SettingValue typed_value(const StatedSetting& stated) {
    using enum Setting;
    const auto count = manifest::whole_number(stated.value);
    if (!count || stated.setting == cpu_limit || stated.setting == cpu_request) return stated.value;
    if (stated.setting == grace_period || stated.setting == pre_stop || stated.setting == scale_down_window)
        return Duration(std::chrono::seconds(*count));
    return *count;
}

}  // namespace

void add_places(std::vector<Fix>& fixes, const Evidence& evidence) {
    for (auto& fix : fixes) {
        if (!fix.object || !fix.setting) continue;
        const auto found = evidence.all_stated(workload_behind(*fix.object, evidence), *fix.setting, fix.container);
        if (found.size() != 1) continue;
        const auto& stated = *found.front();
        if (!stated.value.empty()) {
            const auto value = typed_value(stated);
            // The run met another value than the files have. Quantities have many spellings, so are not compared.
            if (fix.from && fix.from->index() == value.index() && !std::holds_alternative<std::string>(value) &&
                fix.from != value)
                continue;
            if (!fix.from) fix.from = value;
        }
        fix.container = stated.container;
        fix.stated_at = stated.where;
    }
}

std::string placed_words(std::vector<Fix> fixes, const Evidence& evidence) {
    add_places(fixes, evidence);
    return fmt::to_string(fmt::join(fixes | std::views::transform(&Fix::words), " "));
}

}  // namespace peakproof
