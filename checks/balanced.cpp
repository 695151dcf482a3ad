#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "checks/requirements.hpp"
#include "support/error.hpp"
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

    std::string question() const override { return "Do all pods share the work?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto load = evidence.load_span({load_});
        if (!load) return load.error();
        const Span span{std::max(load->from, load->to - window_), load->to};
        evidence.narrow_to(span);
        const auto behind = evidence.pods_behind(service_);
        if (!behind) return behind.error();
        std::vector<std::pair<double, std::string>> taken;
        double all = 0;
        std::int64_t too_new = 0;
        for (const auto* pod : *behind) {
            too_new += pod->ready && span.contains(*pod->ready) && !pod->terminating ? 1 : 0;
            if (pod->ready.value_or(Duration::max()) > span.from || pod->terminating.value_or(span.to) < span.to)
                continue;
            all += taken.emplace_back(pod->answers(span, false, load_).total(), pod->name()).first;
        }
        const auto pods = static_cast<double>(taken.size());
        const Exposure exposure{std::llround(all), fewest_per_pod * std::ssize(taken), "answer", "that named a pod"};
        if (pods < 2 || exposure.tried < exposure.needed)
            return Doubt{"nothing_to_judge",
                         fmt::format("too few pods of {} were Ready, or too few answers named one, in the last {}.",
                                     service_, format_duration(window_)),
                         "Hold the peak for longer, and see that the header holds the pod's name."};
        std::ranges::sort(taken, std::ranges::greater());
        const double busiest = taken.front().first / all;
        const double next_to_none = all / pods / (2 * limit_);
        const auto idle = std::ranges::count_if(taken, [&](const auto& pod) { return pod.first < next_to_none; });
        const auto summary = fmt::format(
            "the busiest of {} took {} of requests, {:.1f} times its share (limit {:g}), and {} took next to none",
            counted(std::ssize(taken), "pod"), format_share(busiest), busiest * pods, limit_, idle);
        std::vector<std::string> shares;
        auto& by_pod = figures.evidence["share_by_pod"].emplace_object();
        for (const auto& [requests, pod] : taken) {
            by_pod[pod] = requests / all;
            if (shares.size() < most_pods_listed) shares.push_back(format_share(requests / all));
        }
        const std::vector details{fmt::format("Share by pod: {}.", fmt::join(shares, ", "))};
        if (busiest * pods > limit_ || idle > 0)
            return Broken{
                .cause = "load_unbalanced",
                .summary = summary + '.',
                .fixes =
                    {{.object = evidence.pods_behind(service_)
                                    .transform([&](const auto& behind) {
                                        return std::optional(evidence.object_of(workload_of(*behind.front())));
                                    })
                                    .value_or(std::nullopt),
                      .advice =
                          "A Service balances connections, not requests. Give its callers' connections a lifetime."}},
                .details = details,
                .when = span,
                .condition = "load stayed on a few pods of " + service_,
                .by_absence = true};
        if (too_new > 0)
            return Doubt{"load_too_short",
                         fmt::format("{} became Ready in the last {}, too late to be judged.", counted(too_new, "pod"),
                                     format_duration(window_)),
                         "Hold the peak until scaling has ended, and then for as long again as `over_last`."};
        if (limit_ >= pods && next_to_none < 1)
            return cannot_break(fmt::format("`max` is {:g}, among {:g} pods", limit_, pods));
        return Held{.summary = summary, .exposure = exposure, .details = details};
    }

private:
    static constexpr std::int64_t fewest_per_pod = 20;  ///< With fewer, chance alone may double a pod's share.
    static constexpr std::size_t most_pods_listed = 12;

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
