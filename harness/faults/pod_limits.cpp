#include "harness/faults/pod_limits.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/quantity.hpp"

namespace peakproof {

double pod_limit(const json::value& pod, const std::string& resource) {
    const auto stated_by = [&](const json::value& holder) {
        return parse_quantity(text_at(holder, "/resources/limits/" + resource)).value_or(0);
    };
    const auto limit_of = [&](const json::value& container) {
        if (stated_by(container) > 0) return stated_by(container);
        throw std::runtime_error(
            fmt::format("the container {} of {} has no {} limit, so the pod has none, and the pressure would fall on "
                        "its node",
                        text_at(container, "/name"), text_at(pod, "/metadata/name"), resource));
    };
    const double overhead = parse_quantity(text_at(pod, "/spec/overhead/" + resource)).value_or(0);
    if (const double whole = stated_by(value_at(pod, "/spec")); whole > 0) return whole + overhead;

    double lasting = 0;
    double most_at_start = 0;
    for (const auto& container : array_at(pod, "/spec/initContainers")) {
        most_at_start = std::max(most_at_start, lasting + limit_of(container));
        if (text_at(container, "/restartPolicy") == "Always") lasting += limit_of(container);
    }
    for (const auto& container : array_at(pod, "/spec/containers")) lasting += limit_of(container);
    return std::max(lasting, most_at_start) + overhead;
}

}  // namespace peakproof
