// Pods that could not keep up: more room in each, or more of them.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "harness/fix/remedies.hpp"
#include "support/quantity.hpp"

namespace peakproof::fixing {
namespace {

/// Where pods served under half of what came, the run does not show what is enough. Twice is then known to be too
/// little.
constexpr double times_when_unknown = 3;
/// For a forecast to choose from, if it finds that the first size would not hold.
constexpr std::array enlargements{1.5, 2.0};

std::int64_t times(std::int64_t count, double factor) {
    return std::llround(std::ceil(static_cast<double>(count) * factor));
}

std::optional<SettingValue> times(const SettingValue& value, double factor) {
    if (const auto* count = std::get_if<std::int64_t>(&value)) return times(*count, factor);
    return parse_quantity(in_words(value)).transform([&](double cores) {
        return SettingValue(cpu_quantity(cores * factor));
    });
}

/// How many times their capacity the pods need.
double growth_needed(const Situation& situation, const Shortage& shortage) {
    if (shortage.enough && shortage.pods > 0)
        return static_cast<double>(*shortage.enough) / static_cast<double>(shortage.pods);
    // The workers do at least what they took off the backlog once the load had fallen.
    for (const auto& check : situation.verdict.checks) {
        const auto* slopes = std::get_if<BacklogSlopes>(&check.exhibit);
        if (slopes != nullptr && check.blocks() && slopes->fall > 0)
            return std::min(2 * times_when_unknown, (1 + slopes->rise / slopes->fall) / diagnosis::comfortable_use);
    }
    return times_when_unknown;
}

/// A container whose request was its limit keeps that guarantee, unless an autoscaler divides by the request.
std::optional<Step> request_that_follows(const Situation& situation, const std::string& workload, const Fix& limit) {
    const auto* manifest = situation.manifest_of(workload);
    const auto* container = manifest != nullptr ? container_of(*manifest, limit.container) : nullptr;
    if (limit.setting != Setting::cpu_limit || container == nullptr || !manifest->autoscalers.empty() ||
        parse_quantity(container->resource("requests.cpu")) != parse_quantity(container->resource("limits.cpu")))
        return std::nullopt;
    return situation.step(workload, Setting::cpu_request, limit.to.value(), limit.container);
}

class Sizes {
public:
    Sizes(const Situation& situation, const Shortage& shortage) : situation_(situation), shortage_(shortage) {}

    /// By the setting that the diagnosis names.
    std::optional<Option> by_setting(Fix fix, double spare) const {
        if (!fix.object || !fix.setting) return std::nullopt;
        const bool is_measured = fix.to.has_value();
        if (fix.setting == Setting::autoscaler_target) {
            if (!fix.to) return std::nullopt;
            fix.to = times(*fix.to, 1 / spare);
        } else if (const auto& size = fix.to ? fix.to : fix.from) {
            fix.to = times(*size, is_measured ? spare : spare * growth_);
        }
        if (!fix.to) return std::nullopt;
        Option option{{situation_.step(fix)}, is_measured ? with_room : estimated(), fix.alternative, spare > 1};
        if (fix.setting == Setting::autoscaler_target) option.why = fix.advice;
        if (auto request = request_that_follows(situation_, shortage_.workload, fix))
            option.steps.push_back(std::move(*request));
        return option;
    }

    std::optional<Option> by_pods(double spare) const {
        auto steps = situation_.at_least(
            shortage_.workload,
            situation_.at_full_size(times(std::max<std::int64_t>(1, shortage_.pods), growth_ * spare)));
        if (steps.empty()) return std::nullopt;
        return Option{std::move(steps), shortage_.enough ? with_room : estimated(), {}, spare > 1};
    }

private:
    static constexpr const char* with_room = "The peak then takes at most 70% of what the pods can do.";

    std::string estimated() const {
        return fmt::format("The run did not show exactly what is enough, so this is {:.2g} times as much.", growth_);
    }

    const Situation& situation_;
    const Shortage& shortage_;
    double growth_ = growth_needed(situation_, shortage_);
};

}  // namespace

Options more_capacity(Situation& situation, const CheckResult& failure) {
    // A cause that more pods would not help, such as a leak, has none.
    const auto* shortage = std::get_if<Shortage>(&failure.exhibit);
    if (shortage == nullptr || failure.fixes.empty()) return {};
    const auto& first = failure.fixes.front();
    // More pods would need the same connections, or would hold them through the same calls.
    const bool pods_help = failure.cause != "pool_full";
    const bool scaled_late = std::ranges::contains(failure.fixes, Setting::min_replicas, &Fix::setting);
    auto options = scaled_late ? usual_scale_up(situation, shortage->workload) : Options();
    const Sizes sizes(situation, *shortage);
    const auto add = [&](std::optional<Option> option) {
        if (option) options.push_back(std::move(*option));
    };
    add(sizes.by_setting(first, 1));
    for (const double spare : enlargements) add(sizes.by_setting(first, spare));
    if (!pods_help || first.setting == Setting::replicas) return options;
    add(sizes.by_pods(1));
    for (const double spare : enlargements) add(sizes.by_pods(spare));
    return options;
}

Options more_partitions(Situation& situation, const CheckResult& failure) {
    const auto* shortage = std::get_if<Shortage>(&failure.exhibit);
    if (shortage == nullptr || failure.fixes.empty()) return {};
    const auto consumers = situation.at_full_size(times(shortage->pods, growth_needed(situation, *shortage)));
    auto fix = failure.fixes.front();
    fix.to = consumers;
    Option option{{situation.step(fix)},
                  "A partition has one consumer. Messages with a key may move to another partition, so see that their "
                  "order can bear that.",
                  "make each message cheaper"};
    option.steps.append_range(situation.at_least(shortage->workload, consumers));
    return {option};
}

Options start_with_enough(Situation& situation, const CheckResult& failure) {
    const auto* lost = std::get_if<LostPods>(&failure.exhibit);
    if (lost == nullptr || !lost->needed) return {};
    auto steps = situation.at_least(lost->workload, situation.at_full_size(*lost->needed) + 1);
    if (steps.empty()) return {};
    return {{std::move(steps), "That is one more than the peak needs at its start.",
             "raise the minimum on a schedule, with a KEDA cron trigger, which costs less"}};
}

}  // namespace peakproof::fixing
