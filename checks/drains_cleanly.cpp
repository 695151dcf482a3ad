#include <fmt/ranges.h>

#include "checks/facts/terminations.hpp"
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

    CheckResult judge(const Run& run) const override {
        return answering("Do pods leave without dropping requests?", {}, examine(run.history));
    }

private:
    CheckResult examine(const History& history) const {
        const auto workloads = workloads_of(history);
        const auto seconds = without_idle(load_seconds(history, load_));
        const auto found = terminations_of(pods_behind(history, workloads, service_), seconds);
        if (found.pods.empty())
            return {.cause = "no_termination",
                    .summary = fmt::format("no pod of {} left under load.", service_),
                    .fix = "Add a rolling_deploy or evict_pods, or let it scale in."};
        const auto tally = fmt::format("{} of {} failed while {} left", format_count(found.failed),
                                       counted(found.requests, "request"), counted(std::ssize(found.pods), "pod"));
        const json::object evidence{{"failed", found.failed}, {"usual_share", found.usual_share}};
        if (found.failed <= allowed_) return {.status = Status::pass, .summary = tally, .evidence = evidence};
        const auto summary = fmt::format("{}, against {} at other times.", tally, format_share(found.usual_share));
        if (!found.lossy(allowed_))
            return {.cause = "errors_throughout",
                    .summary = summary,
                    .fix = "Mend the other errors first: they hide any that draining causes.",
                    .evidence = evidence};
        auto result = found.failure(summary);
        result.evidence = evidence;
        std::vector<std::string> parts;
        auto& by_pod = result.evidence["by_pod"].emplace_object();
        for (const auto& leaving : found.pods) {
            if (leaving.failed == 0) continue;
            by_pod[leaving.pod->name()] = leaving.failed;
            if (parts.size() < most_pods_named)
                parts.push_back(fmt::format("{} as {} left at {}", leaving.failed, leaving.pod->name(),
                                            moment(history, *leaving.pod->terminating)));
        }
        result.details = {fmt::format("{}.", fmt::join(parts, "; ")),
                          fmt::format("By class: {}.", errors_in_words(found.errors))};
        return result;
    }

    static constexpr std::size_t most_pods_named = 5;

    std::string service_;
    std::string load_;
    std::int64_t allowed_ = 0;
};

}  // namespace

std::unique_ptr<Check> make_drains_cleanly() {
    return std::make_unique<DrainsCleanly>();
}

}  // namespace peakproof
