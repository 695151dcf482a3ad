#include "harness/fit/divider.hpp"

#include <algorithm>
#include <cmath>

namespace peakproof::fit {
namespace {

// A divisor such as 1/0.05 is not quite 20.
constexpr double float_error = 1e-9;

}  // namespace

std::int64_t Divider::divided(ScaleModel::Part part, std::int64_t production, double divisor, Harder harder) {
    part.production = static_cast<double>(production);
    const double share = part.production / divisor;
    const double rounded =
        harder == Harder::when_lower ? std::floor(share + float_error) : std::ceil(share - float_error);
    part.model = production > 0 ? std::max(1.0, rounded) : part.production;
    if (const double excess = part.model - (part.production / model_.divisor);
        production > 0 && std::abs(excess) > float_error)
        part.lean = (excess < 0) == (harder == Harder::when_lower) ? Lean::against : Lean::in_favour;
    return std::llround(model_.parts.emplace_back(std::move(part)).model);
}

std::int64_t Divider::count(ScaleModel::Part part, std::int64_t production, Harder harder) {
    return divided(std::move(part), production, model_.divisor, harder);
}

std::int64_t Divider::most_pods(ScaleModel::Part part, std::int64_t production) {
    const auto pods = count(std::move(part), production, Harder::when_lower);
    if (pods > 0) tightest_ = std::max(tightest_, static_cast<double>(production) / static_cast<double>(pods));
    return pods;
}

const ScaleModel::Part* Divider::pods_of(const std::string& workload) const {
    const auto found = std::ranges::find_if(model_.parts, [&](const ScaleModel::Part& part) {
        return part.workload == workload &&
               (part.setting == Setting::max_replicas || part.setting == Setting::replicas);
    });
    return found != model_.parts.end() ? &*found : nullptr;
}

std::int64_t Divider::room(std::string what, std::int64_t production) {
    if (production == 0 || static_cast<double>(production) >= model_.divisor)
        return count({std::move(what)}, production, Harder::when_lower);
    note({.what = std::move(what), .production = static_cast<double>(production), .lean = Lean::against});
    return 0;
}

std::int64_t Divider::shared(std::string what, std::int64_t production, std::int64_t reserve) {
    const auto model = reserve + divided({std::move(what)}, production - reserve, tightest_, Harder::when_lower);
    model_.parts.back().production = static_cast<double>(production);
    model_.parts.back().model = static_cast<double>(model);
    return model;
}

double Divider::rate(std::string what, double production) {
    note({.what = std::move(what), .production = production, .model = production / model_.divisor});
    return model_.parts.back().model;
}

}  // namespace peakproof::fit
