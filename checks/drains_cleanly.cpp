#include <fmt/ranges.h>

#include "checks/draining.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "checks/requirements.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class DrainsCleanly : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "Whose pods leave.", "service");
        fields.required("load", load_, "An HTTP load that reaches them.", "load");
        fields.optional("errors", allowed_, "How many requests may fail while pods leave. Default: 0.");
    }

    void declare(const Scenario& scenario, Needs& /*needs*/) const override { require_http(scenario, load_); }

    std::string question() const override { return "Do pods leave without dropping requests?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto pods = evidence.pods_behind(service_);
        if (!pods) return pods.error();
        const auto seconds = evidence.load(load_);
        if (!seconds) return seconds.error();
        const auto found = before_later_faults(evidence, *pods, *seconds);
        if (found.pods.empty())
            return Doubt{"no_termination", fmt::format("no pod of {} left under load.", service_),
                         "Add a rolling_deploy or evict_pods, or let it scale in."};
        const auto tally = fmt::format("{} of {} failed while {} left", format_count(found.failed),
                                       counted(found.requests, "request"), counted(std::ssize(found.pods), "pod"));
        figures.evidence = {{"failed", found.failed}, {"usual_share", found.usual_share}};
        if (found.failed <= allowed_) {
            const auto reach = evidence.reach(load_, found);
            if (!reach) return reach.error();
            return Held{tally, exposure_of(*reach, allowed_), left_open_by(*reach)};
        }
        const auto summary = fmt::format("{}, against {} at other times.", tally, format_share(found.usual_share));
        if (!found.lossy(allowed_))
            return Doubt{"errors_throughout", summary,
                         "Mend the other errors first: they hide any that draining causes."};
        auto broken = errors_while_draining(evidence, found, summary);
        std::vector<std::string> parts;
        auto& by_pod = figures.evidence["by_pod"].emplace_object();
        for (const auto& leaving : found.pods) {
            if (leaving.failed == 0) continue;
            by_pod[leaving.pod->name()] = leaving.failed;
            if (parts.size() < most_pods_named)
                parts.push_back(fmt::format("{} as {} left at {}", leaving.failed, leaving.pod->name(),
                                            evidence.moment(*leaving.pod->terminating)));
        }
        broken.details = {fmt::format("{}.", fmt::join(parts, "; ")),
                          fmt::format("By class: {}.", errors_in_words(found.errors))};
        return broken;
    }

private:
    static constexpr std::size_t most_pods_named = 5;

    // What a fault fails once the last pod has left would otherwise pass for the usual share, and hide a bad drain.
    static Terminations before_later_faults(const Evidence& evidence, const std::vector<const Pod*>& pods,
                                            std::span<const LoadSecond> seconds) {
        Duration last_left{};
        for (const auto& leaving : terminations_of(pods, seconds).pods)
            last_left = std::max(last_left, leaving.span.to);
        for (const auto& fault : evidence.scenario().faults) {
            const auto span = evidence.fault(fault.name);
            while (span && span->from > last_left && seconds.size() > 1 && seconds.back().span().to > span->from)
                seconds = seconds.first(seconds.size() - 1);
        }
        return terminations_of(pods, seconds);
    }

    std::string service_;
    std::string load_;
    std::int64_t allowed_ = 0;
};

}  // namespace

std::unique_ptr<Check> make_drains_cleanly() {
    return std::make_unique<DrainsCleanly>();
}

}  // namespace peakproof
