#include "checks/fix_places.hpp"

#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "manifests/field.hpp"

namespace peakproof {
namespace {

SettingValue typed_value(const StatedSetting& stated) {
    using enum Setting;
    const auto count = manifest::whole_number(stated.value);
    if (!count || stated.setting == cpu_limit || stated.setting == cpu_request) return stated.value;
    if (stated.setting == grace_period || stated.setting == pre_stop || stated.setting == scale_down_window)
        return Duration(std::chrono::seconds(*count));
    return *count;
}

}  // namespace

std::string workload_behind(const ObjectRef& object, const Evidence& evidence) {
    if (object.kind != "HorizontalPodAutoscaler") return object.name;
    for (const auto& name : evidence.rehearsed()) {
        if (evidence.autoscaler_of(name) == object) return name;
    }
    return {};
}

void restore_size(std::vector<Fix>& fixes, const ScaleModel& model, const Evidence& evidence) {
    using enum Setting;
    for (auto& fix : fixes) {
        if (!fix.object || !fix.setting ||
            !std::ranges::contains(std::array{replicas, min_replicas, max_replicas, partitions, maxmemory},
                                   *fix.setting))
            continue;
        const auto is_its = [&](const ScaleModel::Part& part) {
            return part.setting == fix.setting &&
                   (part.workload.empty() ? part.what.ends_with(" " + fix.object->name)
                                          : part.workload == workload_behind(*fix.object, evidence));
        };
        const auto part = std::ranges::find_if(model.parts, is_its);
        const auto* to = fix.to ? std::get_if<std::int64_t>(&*fix.to) : nullptr;
        if (part == model.parts.end() || part->lean == Lean::in_favour || to == nullptr) {
            if (fix.to)
                fix.advice += fmt::format("{}That figure is the model's; production's is {:g} times as large.",
                                          fix.advice.empty() ? "" : " ", model.divisor);
            continue;
        }
        fix.to = static_cast<std::int64_t>(std::llround(static_cast<double>(*to) * model.divisor));
        fix.from = static_cast<std::int64_t>(std::llround(part->production));
    }
}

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
