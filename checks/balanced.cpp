#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/facts/workloads.hpp"
#include "checks/requirements.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class Balanced : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("service", service_, "Whose pods should share the load.", "service");
        fields.required("load", load_, "An HTTP load whose pod_header names them.", "load");
        fields.optional("max", limit_, "How many times its fair share the busiest pod may take. Default: 2.");
        fields.optional("over_last", window_, "The end of the load that is judged. Default: 30s.");
        fields.demand(limit_ > 1, "max", "must be above 1");
        fields.demand(window_ >= 10s, "over_last", "must be at least 10s");
    }

    void declare(const Scenario& scenario, Needs& /*needs*/) const override {
        require_http(scenario, load_);
        if (scenario.load.at(load_).http->pod_header.empty())
            throw BadInput(fmt::format("the load '{}' needs a pod_header", load_));
    }

    CheckResult judge(const Run& run) const override {
        return answering("Do all pods share the work?", {}, examine(run.history));
    }

private:
    static constexpr double fewest_per_pod = 20;
    static constexpr std::size_t most_pods_listed = 12;

    CheckResult examine(const History& history) const {
        const Span load = load_span(history, {load_}).value_or(Span{});
        const Span span{std::max(load.from, load.to - window_), load.to};
        const auto workloads = workloads_of(history);
        std::vector<std::pair<double, std::string>> taken;
        double all = 0;
        std::int64_t too_new = 0;
        for (const auto* pod : pods_behind(history, workloads, service_)) {
            too_new += pod->ready && span.contains(*pod->ready) && !pod->terminating ? 1 : 0;
            if (pod->ready.value_or(Duration::max()) > span.from || pod->terminating.value_or(span.to) < span.to)
                continue;
            all += taken.emplace_back(pod->answers(span, false).total(), pod->name()).first;
        }
        const auto pods = static_cast<double>(taken.size());
        if (pods < 2 || all < fewest_per_pod * pods)
            return {
                .cause = "nothing_to_judge",
                .summary = fmt::format("too few pods of {} were Ready, or too few answers named one, in the last {}.",
                                       service_, format_duration(window_)),
                .fix = "Hold the peak for longer, and see that the header holds the pod's name."};
        std::ranges::sort(taken, std::ranges::greater());
        const double busiest = taken.front().first / all;
        const auto idle =
            std::ranges::count_if(taken, [&](const auto& pod) { return pod.first / all * pods < 1 / (2 * limit_); });
        CheckResult result{
            .status = Status::pass,
            .summary = fmt::format(
                "the busiest of {} took {} of requests, {:.1f} times its share (limit {:g}), and {} took next to none",
                counted(std::ssize(taken), "pod"), format_share(busiest), busiest * pods, limit_, idle)};
        std::vector<std::string> shares;
        auto& by_pod = result.evidence["share_by_pod"].emplace_object();
        for (const auto& [requests, pod] : taken) {
            by_pod[pod] = requests / all;
            if (shares.size() < most_pods_listed) shares.push_back(format_share(requests / all));
        }
        result.details = {fmt::format("Share by pod: {}.", fmt::join(shares, ", "))};
        const bool even = busiest * pods <= limit_ && idle == 0;
        if (even && too_new == 0) return result;
        if (even)
            return {.cause = "load_too_short",
                    .summary = fmt::format("{} became Ready in the last {}, too late to be judged.",
                                           counted(too_new, "pod"), format_duration(window_)),
                    .fix = "Hold the peak until scaling has ended, and then for as long again as `over_last`."};
        result.status = Status::fail;
        result.cause = "load_unbalanced";
        result.summary += '.';
        result.fix = "A Service balances connections, not requests. Give its callers' connections a lifetime.";
        result.when = span;
        result.condition = "load stayed on a few pods of " + service_;
        return result;
    }

    std::string service_;
    std::string load_;
    double limit_ = 2;
    Duration window_ = 30s;
};

}  // namespace

std::unique_ptr<Check> make_balanced() {
    return std::make_unique<Balanced>();
}

}  // namespace peakproof
