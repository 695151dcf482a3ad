#include "model/scenario/fix.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/json.hpp"

namespace peakproof {
namespace {

std::string in_words(const SettingValue& value) {
    if (const auto* count = std::get_if<std::int64_t>(&value)) return format_count(*count);
    if (const auto* length = std::get_if<Duration>(&value)) return format_duration(*length);
    return std::get<std::string>(value);
}

std::string in_words(Setting setting) {
    if (setting == Setting::pool_size) return "pool";
    if (setting == Setting::min_replicas) return "minReplicas";
    if (setting == Setting::max_replicas) return "maxReplicas";
    if (setting == Setting::grace_period) return "terminationGracePeriodSeconds";
    if (setting == Setting::cpu_limit) return "CPU limit";
    std::string words(name_of(setting));
    std::ranges::replace(words, '_', ' ');
    return words;
}

}  // namespace

std::string Fix::words() const {
    if (!object || !setting || !to) return advice;
    const auto [verb, nearly] = bound == Bound::at_most    ? std::pair("Cut", "at most ")
                                : bound == Bound::at_least ? std::pair("Raise", "at least ")
                                                           : std::pair("Change", "");
    return fmt::format("{} {}'s {}{} to {}{}{}.{}", verb, object->name, in_words(*setting),
                       from ? " from " + in_words(*from) : "", nearly, in_words(*to),
                       alternative.empty() ? "" : ", or " + alternative, advice.empty() ? "" : " " + advice);
}

}  // namespace peakproof
