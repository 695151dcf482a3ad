#include "harness/fix/situation.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>

#include "checks/fix_places.hpp"
#include "model/scenario/namespaces.hpp"

namespace peakproof::fixing {
namespace {

/// A probe must fail several times, and a queue must grow, before a fault shows.
constexpr Duration fault_shows_within = 15s;

std::string as_written(const SettingValue& value) {
    if (const auto* length = std::get_if<Duration>(&value)) return std::to_string(*length / 1s);
    if (const auto* count = std::get_if<std::int64_t>(&value)) return std::to_string(*count);
    return std::get<std::string>(value);
}

}  // namespace

const audit::Workload* Situation::manifest_of(const std::string& workload) const {
    const auto found = std::ranges::find(model.workloads, workload, [&](const audit::Workload& each) {
        return name_in_run(run.scenario, each.object->name_space, each.name());
    });
    return found != model.workloads.end() ? &*found : nullptr;
}

ObjectRef Situation::reference_to(const manifest::Object& object) const {
    return {object.kind, object.name_space, name_in_run(run.scenario, object.name_space, object.name)};
}

std::string Situation::workload_in(const CheckResult& failure) const {
    if (failure.fixes.empty() || !failure.fixes.front().object) return {};
    return workload_behind(*failure.fixes.front().object, evidence);
}

const FaultEntry* Situation::fault_behind(const CheckResult& failure) const {
    const FaultEntry* latest = nullptr;
    std::optional<Duration> began;
    for (const auto& fault : run.scenario.faults) {
        const auto span = evidence.fault(fault.name);
        if (!span || !failure.when || !span->widened(1s, fault_shows_within).contains(failure.when->from) ||
            span->from < began)
            continue;
        latest = &fault;
        began = span->from;
    }
    return latest;
}

bool Situation::leaks_memory(const std::string& workload) {
    return std::ranges::any_of(evidence.memory_trends(), [&](const MemoryTrend& trend) {
        return trend.container.workload == workload && trend.bytes_a_second > 0;
    });
}

std::int64_t Situation::at_full_size(std::int64_t pods) const {
    const auto& models = run.history.all<ScaleModel>();
    return models.empty() ? pods : std::llround(std::ceil(static_cast<double>(pods) * models.front().divisor));
}

Step Situation::step(Fix fix) const {
    if (const auto workload = workload_behind(fix.object.value(), evidence); workloads.contains(workload))
        fix.object = evidence.object_of(workload);
    std::vector fixes{std::move(fix)};
    add_places(fixes, evidence);
    const auto& placed = fixes.front();
    const auto key = placed.stated_at ? placed.stated_at->key : "";
    const auto* manifest = manifest_of(placed.object.value().name);
    const bool one_of_several = !placed.container.empty() && manifest != nullptr && manifest->containers.size() > 1;
    return {patch::NewValue{placed.object.value(), placed.container, placed.setting.value(), key,
                            as_written(placed.to.value())},
            placed.subject() + (one_of_several ? " in the container " + placed.container : ""),
            placed.from ? in_words(*placed.from) : "", in_words(placed.to.value())};
}

Step Situation::step(const std::string& workload, Setting setting, SettingValue to,
                     const std::string& container) const {
    return step(
        {.object = evidence.object_of(workload), .setting = setting, .to = std::move(to), .container = container});
}

Step Situation::field(const std::string& workload, patch::Part part, std::vector<std::string> path,
                      const json::value& to, const std::string& container) const {
    auto subject = fmt::format("{}'s {}", workload, fmt::join(path, "."));
    return {patch::NewField{evidence.object_of(workload), container, part, std::move(path), yaml::from_json(to, {})},
            std::move(subject)};
}

std::vector<Step> Situation::at_least(const std::string& workload, std::int64_t pods) const {
    const auto* manifest = manifest_of(workload);
    if (manifest == nullptr || manifest->is("DaemonSet") || manifest->is_data_store()) return {};
    if (manifest->autoscalers.empty())
        return manifest->max_replicas.value < pods ? std::vector{step(workload, Setting::replicas, pods)}
                                                   : std::vector<Step>();
    const auto& autoscaler = *manifest->autoscalers.front();
    std::vector<Step> steps;
    if (autoscaler.min < pods) steps.push_back(step(workload, Setting::min_replicas, pods));
    if (autoscaler.max < pods) steps.push_back(step(workload, Setting::max_replicas, pods));
    return steps;
}

Step reading(Step step, std::string from, std::string to) {
    step.from = std::move(from);
    step.to = std::move(to);
    return step;
}

const manifest::Container* container_of(const audit::Workload& workload, const std::string& name) {
    const auto found =
        std::ranges::find_if(workload.containers, [&](const auto& each) { return name.empty() || each.name == name; });
    return found != workload.containers.end() ? &*found : nullptr;
}

std::string cpu_quantity(double cores) {
    const auto millicores = std::max<std::int64_t>(1, std::llround(cores * 1000));
    const std::int64_t step = millicores > 100 ? 50 : 5;
    return fmt::format("{}m", (millicores + step - 1) / step * step);
}

std::string memory_quantity(double bytes) {
    constexpr double step = 16;
    return fmt::format("{:.0f}Mi", std::max(1.0, std::ceil(bytes / (1 << 20) / step)) * step);
}

}  // namespace peakproof::fixing
