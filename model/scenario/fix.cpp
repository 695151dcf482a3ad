#include "model/scenario/fix.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "support/json.hpp"

namespace peakproof {
namespace {

std::string setting_in_words(Setting setting) {
    if (setting == Setting::pool_size) return "pool";
    if (setting == Setting::min_replicas) return "minReplicas";
    if (setting == Setting::max_replicas) return "maxReplicas";
    if (setting == Setting::grace_period) return "terminationGracePeriodSeconds";
    if (setting == Setting::cpu_limit) return "CPU limit";
    if (setting == Setting::cpu_request) return "CPU request";
    if (setting == Setting::pre_stop) return "preStop hook";
    std::string words(name_of(setting));
    std::ranges::replace(words, '_', ' ');
    return words;
}

// The user's own name for it, where that may be any variable or flag.
std::string name_for(Setting setting, const std::optional<StatedAt>& stated) {
    using enum Setting;
    const std::array by_key{pool_size, pool_overflow, processes, threads, replicas, min_replicas, max_replicas};
    return stated && !stated->key.empty() && std::ranges::contains(by_key, setting) ? stated->key
                                                                                    : setting_in_words(setting);
}

std::string place_in_words(const StatedAt& stated) {
    return stated.line > 0 ? fmt::format("{}:{}", stated.file, stated.line) : stated.file;
}

}  // namespace

std::string in_words(const SettingValue& value) {
    if (const auto* count = std::get_if<std::int64_t>(&value)) return format_count(*count);
    if (const auto* length = std::get_if<Duration>(&value)) return format_duration(*length);
    return std::get<std::string>(value);
}

std::string Fix::subject() const {
    return fmt::format("{}'s {}", object.value().name, name_for(setting.value(), stated_at));
}

std::string Fix::words() const {
    if (!object || !setting) return advice;
    const auto what = subject();
    const auto place = stated_at ? place_in_words(*stated_at) : "";
    if (!to) {
        if (place.empty()) return advice;
        // For a probe, `from` is only one side of it.
        const bool has_value = from && !name_of(*setting).ends_with("_probe");
        return fmt::format("{}{}{}{} is set {} {}.", advice, advice.empty() ? "" : " ", what,
                           has_value ? " of " + in_words(*from) : "",
                           place.starts_with("--") ? "by"
                           : stated_at->line > 0   ? "at"
                                                   : "in",
                           place);
    }
    const bool to_nothing = to == SettingValue(std::int64_t{0});
    const auto [verb, nearly] = bound == Bound::at_most    ? std::pair("Cut", to_nothing ? "" : "at most ")
                                : bound == Bound::at_least ? std::pair("Raise", "at least ")
                                                           : std::pair("Change", "");
    return fmt::format("{} {}{} to {}{}{}{}.{}", verb, what, from ? " from " + in_words(*from) : "", nearly,
                       in_words(*to), place.empty() ? "" : " (" + place + ")",
                       alternative.empty() ? "" : ", or " + alternative, advice.empty() ? "" : " " + advice);
}

}  // namespace peakproof
