#include "kind-cluster/usage/cgroup_counters.hpp"

#include <algorithm>

#include "support/numbers.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

using Counter = std::optional<std::int64_t>;

Counter lone_counter(std::string_view text) {
    const auto value = whole_text_as<std::int64_t>(trim(text));
    return value >= 0 ? value : std::nullopt;
}

/// From lines of "KEY VALUE".
Counter keyed_counter(const std::optional<std::string>& text, const std::string& key) {
    for (const auto& line : split(text.value_or(""), '\n')) {
        if (line.starts_with(key + " ")) return lone_counter(std::string_view(line).substr(key.size()));
    }
    return std::nullopt;
}

}  // namespace

std::optional<CgroupCounters> read_counters(const CgroupFile& file) {
    const auto cpu_stat = file("cpu", "cpu.stat");
    const auto memory_stat = file("memory", "memory.stat");
    auto cpu = keyed_counter(cpu_stat, "usage_usec");
    const bool unified = cpu.has_value();
    if (!unified)
        cpu = lone_counter(file("cpuacct", "cpuacct.usage").value_or("")).transform([](std::int64_t nanoseconds) {
            return nanoseconds / 1000;
        });
    const auto memory = lone_counter(file("memory", unified ? "memory.current" : "memory.usage_in_bytes").value_or(""));
    const auto idle_cache = keyed_counter(memory_stat, unified ? "inactive_file" : "total_inactive_file");
    if (!cpu || !memory || !idle_cache) return std::nullopt;
    return CgroupCounters{
        .cpu = Duration(*cpu),
        .periods = keyed_counter(cpu_stat, "nr_periods"),
        .throttled = keyed_counter(cpu_stat, "nr_throttled"),
        .working_set = std::max<std::int64_t>(0, *memory - *idle_cache),
        .anonymous = keyed_counter(memory_stat, unified ? "anon" : "total_rss"),
        .oom_kills = keyed_counter(file("memory", unified ? "memory.events" : "memory.oom_control"), "oom_kill")};
}

}  // namespace peakproof::lab
