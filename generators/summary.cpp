#include "generators/summary.hpp"

#include <cmath>

#include <fmt/ranges.h>

#include "model/load/plan_summary.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration most_lateness = 100ms;
constexpr double least_sent = 0.999;

json::object figures(const LoadWindow& window) {
    return {{"scheduled", window.scheduled},
            {"sent", window.sent},
            {"ok", window.ok},
            {"failed", window.failed},
            {"latency_ms", percentiles_json(window.latency)},
            {"shed", window.shed},
            {"errors", to_json(window.errors)},
            {"retries", window.retries},
            {"recovered", window.recovered},
            {"resent", window.resent},
            {"lateness_ms", percentiles_json(window.lateness)}};
}

std::string spread(const Histogram& histogram) {
    return fmt::format("p50 {}, p90 {}, p99 {}, max {}", format_duration(histogram.percentile(50)),
                       format_duration(histogram.percentile(90)), format_duration(histogram.percentile(99)),
                       format_duration(histogram.max()));
}

}  // namespace

void Summary::add(const LoadWindow& window) {
    total_.add(window);
    if (!window.tag.empty()) by_tag_[window.tag].add(window);
    if (window.sent > 0 && window.start >= last_second_) {
        last_second_ = window.start;
        last_lateness_ = window.lateness.max();
    }
}

double Summary::requested_rate() const {
    return static_cast<double>(total_.scheduled) / to_seconds(std::max(length_, 1us));
}

double Summary::achieved_rate() const {
    return static_cast<double>(total_.sent) / to_seconds(std::max(length_, 1us) + last_lateness_);
}

std::optional<std::string> Summary::shortfall(bool paced) const {
    const auto rates =
        fmt::format("requested {}, achieved {}", format_rate(requested_rate()), format_rate(achieved_rate()));
    if (const auto late = total_.lateness.percentile(99); paced && late > most_lateness) {
        return fmt::format(
            "the generator could not keep its schedule: {}, and it ran {} late (p99). Lower the rate, or give it more "
            "CPU, threads or open files.",
            rates, format_duration(late));
    }
    if (static_cast<double>(total_.sent) < least_sent * static_cast<double>(total_.scheduled)) {
        return fmt::format(
            "the generator could not keep its schedule: {}; {} timed out waiting for a free connection or room in the "
            "queue.",
            rates, format_count(total_.scheduled - total_.sent));
    }
    std::int64_t unreached = 0;
    for (const auto* name :
         {"dns", "refused", "unreachable", "untrusted", "tls", "unknown_topic", "unknown_topic_or_part"})
        unreached += total_.errors.contains(name) ? total_.errors.at(name) : 0;
    if (unreached == total_.scheduled) return "no load reached the server.";
    return std::nullopt;
}

json::object Summary::to_json(std::uint64_t seed) const {
    auto result = figures(total_);
    result["requested_rate"] = requested_rate();
    result["achieved_rate"] = achieved_rate();
    auto& tags = result["tags"].emplace_object();
    for (const auto& [tag, window] : by_tag_) tags[tag] = figures(window);
    result["seed"] = seed;
    return result;
}

std::string Summary::to_text(std::string_view noun) const {
    std::string text = fmt::format("sent      {} of {} in {}, {}\nok        {}\n", format_count(total_.sent),
                                   counted(total_.scheduled, noun), format_duration(length_),
                                   format_rate(achieved_rate()), format_count(total_.ok));
    std::vector<std::string> classes;
    classes.reserve(total_.errors.size());
    for (const auto& [name, count] : total_.errors) classes.push_back(fmt::format("{} {}", format_count(count), name));
    text += fmt::format("failed    {}{}{}\n", format_count(total_.failed), classes.empty() ? "" : ": ",
                        fmt::join(classes, ", "));
    if (total_.shed > 0) text += fmt::format("shed      {} of the failures\n", format_count(total_.shed));
    if (total_.retries > 0)
        text += fmt::format("retries   {}, which saved {}\n", format_count(total_.retries),
                            counted(total_.recovered, noun));
    if (total_.resent > 0)
        text +=
            fmt::format("resent    {}, which met a connection as the server closed it\n", format_count(total_.resent));
    text += fmt::format("latency   {}\nlateness  {}\n", spread(total_.latency), spread(total_.lateness));
    for (const auto& [tag, window] : by_tag_) {
        text += fmt::format("  {}: {} ok, {} failed; {}\n", tag, format_count(window.ok), format_count(window.failed),
                            spread(window.latency));
    }
    return text;
}

}  // namespace peakproof
