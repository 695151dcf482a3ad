#include "checks/http_slo.hpp"

#include <array>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/allowance.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/evidence/pressure.hpp"
#include "checks/outcome.hpp"
#include "checks/requirements.hpp"
#include "checks/warm_up.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

struct Percentile {
    std::string_view key;
    double percent;
};

constexpr std::array<Percentile, 5> percentiles{{{"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"max", 100}}};
constexpr double default_errors = 0.01;
constexpr Duration queueing = 1s;         ///< An answer that took longer has waited in some queue.
constexpr Duration at_the_deadline = 2s;  ///< A breach that begins so soon after an allowance has outlasted it.

struct Limits {
    std::array<std::optional<Duration>, percentiles.size()> latency;
    std::optional<Share> errors;
    std::optional<Share> shed;

    void describe(Fields& fields) {
        for (std::size_t index = 0; index < percentiles.size(); ++index) {
            fields.optional(percentiles[index].key, latency[index], "The most that this latency may be in any window.");
        }
        fields.optional("errors", errors, "The share of requests that may fail in any window; 1% by default.");
        fields.optional("shed", shed,
                        "A budget of their own for 429 and 503 answers, which otherwise count as errors.");
    }

    void loosen(const Limits& other) {
        for (std::size_t index = 0; index < latency.size(); ++index) {
            latency[index] = std::max(latency[index], other.latency[index]);
        }
        if (other.errors && other.errors->fraction > error_share()) errors = other.errors;
        if (other.shed && (!shed || other.shed->fraction > shed->fraction)) shed = other.shed;
    }

    double error_share() const { return errors ? errors->fraction : default_errors; }
};

/// Every limit is a share of requests that may be bad: p99 allows 1% to be slower.
struct Objective {
    std::string_view key;
    double allowed = 0;
    std::function<std::int64_t(const LoadSecond&)> bad;
    std::optional<Duration> latency;

    bool broken_by(std::int64_t bad_requests, std::int64_t requests) const {
        return static_cast<double>(bad_requests) > allowed * static_cast<double>(requests) + 1e-6;
    }
    /// No request outlasts its timeout: it is an error by then.
    bool can_break(Duration timeout) const { return latency ? *latency < timeout : allowed < 1; }
    Duration measure(const Histogram& histogram) const { return histogram.percentile(100 * (1 - allowed)); }
    std::string limit() const { return latency ? format_duration(*latency) : format_share(allowed); }
};

std::vector<Objective> objectives_of(const Limits& limits) {
    const auto failed = [budgeted = limits.shed.has_value()](const LoadSecond& second) {
        return second.sum(&LoadWindow::failed) - second.errors("interrupted") -
               (budgeted ? second.sum(&LoadWindow::shed) : 0);
    };
    std::vector<Objective> objectives{{"errors", limits.error_share(), failed}};
    if (limits.shed) {
        objectives.push_back(
            {"shed", limits.shed->fraction, [](const LoadSecond& second) { return second.sum(&LoadWindow::shed); }});
    }
    for (std::size_t index = 0; index < percentiles.size(); ++index) {
        const auto limit = limits.latency[index];
        if (!limit) continue;
        const auto slow = [limit](const LoadSecond& second) {
            return second.count_above(&LoadWindow::latency, *limit);
        };
        objectives.push_back({percentiles[index].key, 1 - percentiles[index].percent / 100, slow, limit});
    }
    return objectives;
}

/// The seconds that share one set of limits. Windows slide within it, so no allowance leaks past its deadline.
struct Regime {
    Limits limits;
    std::vector<LoadSecond> seconds;
};

struct Finding {
    Objective objective;
    std::string faults;
    double worst_share = 0;
    std::span<const LoadSecond> worst;
    /// How bad that window was: by the latency that it reached, then its share of bad requests, then their number.
    std::tuple<Duration, double, std::int64_t> badness;
    std::int64_t requests = 0;
    std::optional<Span> breach;
    std::optional<Strain> excuse;  ///< Set only if strain could explain every window in breach.

    int severity() const { return !breach ? 0 : excuse ? 1 : 2; }
};

class WindowJudge : public SloJudge {
public:
    void describe(Fields& fields) override {
        fields.required("load", load_, "The HTTP load to judge.", "load");
        limits_.describe(fields);
        fields.optional("window", window_, "The length of the sliding window, in whole seconds; 10s by default.");
        during_.describe(fields);
        warm_up_.describe(fields);
        fields.demand(window_ >= 1s && window_ % 1s == 0s, "window", "must be a whole number of seconds, from 1s");
        fields.demand(
            limits_.error_share() < 1 || std::ranges::any_of(limits_.latency, &std::optional<Duration>::has_value),
            "errors", "100% with no latency limit could never fail");
    }

    bool limits_failures() const override {
        return limits_.error_share() < 1 && limits_.shed.value_or(Share()).fraction < 1;
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        require_http(scenario, load_);
        if (const auto recovery = during_.longest_recovery()) {
            needs.after_faults = std::max(needs.after_faults, *recovery + window_);
        }
    }

    const std::string& load() const override { return load_; }
    std::optional<Duration> latency_limit() const override { return std::ranges::max(limits_.latency); }

    Outcome judge(Evidence& evidence, const std::optional<std::string>& tag, Figures& figures) const override {
        const auto seconds = evidence.load(load_, tag);
        if (!seconds) return seconds.error();
        const auto parts = warm_up_.split(evidence, load_, *seconds);
        auto doubt = warm_up_.doubt(evidence, parts, window_);
        if (parts.judged.empty()) return doubt.value();
        auto outcome = judge_seconds(evidence, parts.judged, figures);
        auto* held = std::get_if<Held>(&outcome);
        if (held != nullptr && doubt) return *doubt;
        if (held != nullptr) held->not_shown.append_range(warm_up_.not_shown(parts));
        return outcome;
    }

private:
    using InForce = std::vector<Allowances<Limits>::InForce>;

    Outcome judge_seconds(const Evidence& evidence, std::span<const LoadSecond> seconds, Figures& figures) const {
        const auto allowances = during_.in_force(evidence);
        const auto regimes = regimes_of(seconds, allowances);
        std::vector<Finding> findings;
        for (const auto& [faults, regime] : regimes) {
            for (const auto& objective : objectives_of(regime.limits)) {
                findings.push_back(slide(evidence, objective, faults, regime.seconds));
            }
        }
        figures.evidence["load"] = load_;
        figures.evidence["requests"] = sum_of(seconds, &LoadWindow::scheduled);
        SloResult shown{load_};
        for (const auto& [percentile, limit] : std::views::zip(percentiles, limits_.latency)) {
            if (limit) figures.evidence[fmt::format("{}_limit_s", percentile.key)] = seconds_json(limit);
            if (limit && percentile.percent == 99) shown.p99 = limit;
        }
        figures.evidence["window_s"] = seconds_json(window_);
        figures.evidence["objectives"] = objectives_json(evidence, findings);
        const auto& gravest = *std::ranges::max_element(findings, {}, &Finding::severity);
        for (const auto& finding : findings) {
            if (finding.breach) shown.broken_latency = std::max(shown.broken_latency, finding.objective.latency);
        }
        // With more seconds under the same limits, such a breach might yet have been averaged away.
        const auto is_sure = [&](const Finding& each) {
            return each.severity() == gravest.severity() && std::ssize(each.worst) == window_ / 1s;
        };
        if (gravest.breach && std::ranges::none_of(findings, is_sure)) figures.evidence["short_window"] = true;
        shown.by_latency = gravest.breach && gravest.objective.latency;
        shown.worst_share = gravest.worst_share;
        figures.exhibit = std::move(shown);
        if (gravest.breach) return breached(evidence, gravest, findings, allowances, figures);
        return held(evidence, seconds, findings, allowances);
    }

    std::map<std::string, Regime> regimes_of(std::span<const LoadSecond> seconds, const InForce& allowances) const {
        std::map<std::string, Regime> regimes;
        for (const auto& second : seconds) {
            std::string faults;
            Limits limits = limits_;
            for (const auto& allowance : allowances) {
                if (allowance.span.shared_with(second.span()) == 0s) continue;
                faults += (faults.empty() ? "" : " and ") + allowance.fault;
                limits.loosen(allowance.limits);
            }
            regimes.try_emplace(faults, limits).first->second.seconds.push_back(second);
        }
        return regimes;
    }

    Finding slide(const Evidence& evidence, const Objective& objective, const std::string& faults,
                  std::span<const LoadSecond> seconds) const {
        std::vector<std::int64_t> bad{0};
        std::vector<std::int64_t> all{0};
        for (const auto& second : seconds) {
            bad.push_back(bad.back() + objective.bad(second));
            all.push_back(all.back() + second.sum(&LoadWindow::scheduled));
        }
        const auto broken = [&](std::size_t from, std::size_t to) {
            return objective.broken_by(bad[to] - bad[from], all[to] - all[from]);
        };
        const auto length = std::min(static_cast<std::size_t>(window_ / 1s), seconds.size());
        Finding finding{.objective = objective, .faults = faults, .requests = all.back()};
        for (std::size_t from = 0, to = length; to <= seconds.size(); ++from, ++to) {
            const auto window = seconds.subspan(from, length);
            const double share = ratio(bad[to] - bad[from], all[to] - all[from]).value();
            finding.worst_share = std::max(finding.worst_share, share);
            // Every request of many windows may be past a latency limit, and some much further than others.
            const bool slow = objective.latency && broken(from, to);
            const std::tuple badness(slow ? objective.measure(merged(window).latency) : Duration{}, share,
                                     bad[to] - bad[from]);
            if (from == 0 || badness > finding.badness) {
                finding.badness = badness;
                finding.worst = window;
            }
            if (!broken(from, to)) continue;
            std::size_t first = from;
            std::size_t last = to - 1;
            while (first < last && !broken(first, first + 1)) ++first;
            while (first < last && !broken(last, last + 1)) --last;
            if (finding.severity() < 2) finding.excuse = excuse_for(evidence, objective, window);
            finding.breach = {finding.breach ? finding.breach->from : seconds[first].start, seconds[last].span().to};
        }
        return finding;
    }

    // Would the window have held without the delay that the rehearsal added?
    std::optional<Strain> excuse_for(const Evidence& evidence, const Objective& objective,
                                     std::span<const LoadSecond> window) const {
        const Duration timeout = evidence.scenario().load.at(load_).http->timeout;
        const Span span{window.front().start, window.back().span().to};
        const Duration patience = objective.latency.value_or(timeout);
        auto strain = evidence.strain(span.widened(1s, patience), window);
        bool saturated = false;
        std::int64_t bad = 0;
        for (const auto& second : window) {
            auto own = objective.bad(second);
            if (own == 0) continue;
            strain.saturated = evidence.strain(second.span().widened(0s, patience)).saturated;
            saturated = saturated || strain.saturated;
            // Starved pods queue, and then answer with errors of their own: they shed, or time out on what they call.
            if (strain.saturated && (objective.latency || second.count_above(&LoadWindow::latency, queueing) > 0))
                continue;
            if (objective.latency && strain.explains(patience, patience)) {
                own = second.count_above(&LoadWindow::latency, patience + strain.total());
            }
            if (objective.key != "shed") own -= second.unsent();
            if (objective.key == "errors" && strain.explains_timeouts(timeout)) own -= second.errors("timeout");
            bad += std::max<std::int64_t>(0, own);
        }
        strain.saturated = saturated;
        return objective.broken_by(bad, sum_of(window, &LoadWindow::scheduled)) ? std::nullopt : std::optional(strain);
    }

    static std::string breach_words(const Evidence& evidence, const Finding& finding) {
        const auto& objective = finding.objective;
        const auto reached = objective.latency ? format_duration(objective.measure(merged(finding.worst).latency))
                                               : format_share(finding.worst_share);
        return fmt::format("{} reached {} (limit {}{}) from {}.", objective.key, reached, objective.limit(),
                           finding.faults.empty() ? "" : " during " + finding.faults,
                           evidence.moment(finding.breach->from));
    }

    static Broken breached(const Evidence& evidence, const Finding& gravest, const std::vector<Finding>& findings,
                           const InForce& allowances, Figures& figures) {
        const bool slow = gravest.objective.latency.has_value();
        Broken broken{
            .cause = slow ? "latency_above_slo" : fmt::format("{}_above_slo", gravest.objective.key),
            .summary = breach_words(evidence, gravest),
            .fixes = {{.advice =
                           "Find what changed at that moment on the report's timeline: pods, connections or a fault."}},
            .when = gravest.breach,
            .excuse = gravest.excuse};
        for (const auto& other : findings) {
            if (other.breach && &other != &gravest) broken.details.push_back("Also, " + breach_words(evidence, other));
        }
        // The same limit may have been broken both under a fault's allowance and outside it.
        const auto& worst = *std::ranges::max_element(findings, {}, [&](const Finding& each) {
            return std::pair(each.breach && each.objective.key == gravest.objective.key, each.badness);
        });
        const auto errors = merged(worst.worst).errors;
        const auto from = evidence.moment(worst.worst.front().start);
        broken.details.push_back(slow || errors.empty()
                                     ? fmt::format("The worst window began at {}.", from)
                                     : fmt::format("In the worst window, from {}: {}.", from, errors_in_words(errors)));
        if (!slow) figures.evidence["errors"] = to_json(errors);
        for (const auto& allowance : allowances) {
            if (!gravest.faults.empty() ||
                !Span{allowance.span.to, allowance.span.to + at_the_deadline}.contains(gravest.breach->from))
                continue;
            broken.cause = "slow_recovery";
            broken.details.push_back(fmt::format("That was the deadline for recovering from {}.", allowance.fault));
            broken.fixes = {{.advice = "Look for retries, queues or broken connections that outlast the fault."}};
        }
        return broken;
    }

    Outcome held(const Evidence& evidence, std::span<const LoadSecond> seconds, const std::vector<Finding>& findings,
                 const InForce& allowances) const {
        if (auto idle = evidence.idle_in_a_fault(busy_spans(seconds), "this load sent little or nothing")) return *idle;
        for (const auto& allowance : allowances) {
            if (seconds.back().start >= allowance.span.to) continue;
            return Doubt{"recovery_not_seen",
                         fmt::format("the load ended before the deadline for recovering from {}.", allowance.fault),
                         hold_through_faults};
        }
        const auto total = merged(seconds);
        Held held;
        std::vector<std::string> parts;
        for (const auto& finding : findings) {
            const auto& objective = finding.objective;
            if (!finding.faults.empty() && objective.latency) continue;
            const auto words = objective.latency
                                   ? fmt::format("{} {} overall (limit {})", objective.key,
                                                 format_duration(objective.measure(total.latency)), objective.limit())
                                   : fmt::format("{} at most {} (limit {})", objective.key,
                                                 format_share(finding.worst_share), objective.limit());
            if (finding.faults.empty()) {
                parts.push_back(words);
            } else {
                held.details.push_back(fmt::format("During {}: {}.", finding.faults, words));
            }
        }
        held.summary = fmt::format("held in every {} of {}: {}", format_duration(window_),
                                   counted(total.scheduled, "request"), fmt::join(parts, ", "));
        expose(held, findings, evidence.scenario().load.at(load_).http->timeout);
        if (held.exposure.tried == 0)
            return cannot_break("any share may fail, and no latency limit is below the timeout");
        return held;
    }

    /// Counts the requests that were under some limit that they could have broken.
    static void expose(Held& held, const std::vector<Finding>& findings, Duration timeout) {
        std::map<std::string, std::int64_t> by_regime;
        for (const auto& finding : findings) {
            const auto& objective = finding.objective;
            if (objective.can_break(timeout)) {
                by_regime[finding.faults] = finding.requests;
            } else if (finding.faults.empty()) {
                held.not_shown.push_back(
                    {"limit_cannot_break",
                     fmt::format("anything by the limit of {} on {}, which no request could break{}", objective.limit(),
                                 objective.key, objective.latency ? " before its timeout" : "")});
            }
        }
        held.exposure = {std::ranges::fold_left(std::views::values(by_regime), std::int64_t{0}, std::plus()),
                         fewest_requests, "request", "", "Send more load."};
    }

    static json::array objectives_json(const Evidence& evidence, const std::vector<Finding>& findings) {
        json::array items;
        for (const auto& finding : findings) {
            const auto& objective = finding.objective;
            items.push_back(json::object{
                {"name", objective.key},
                {"during", finding.faults.empty() ? json::value() : json::value(finding.faults)},
                {"limit_s", seconds_json(objective.latency)},
                {"allowed_share", objective.allowed},
                {"worst_share", finding.worst_share},
                {"broken_at_s", evidence.offset_json(finding.breach.transform([](Span span) { return span.from; }))}});
        }
        return items;
    }

    std::string load_;
    Limits limits_;
    Duration window_ = 10s;
    Allowances<Limits> during_;
    WarmUp warm_up_;
};

class HttpSlo : public Check {
    void describe(Fields& fields) override {
        slo_.describe(fields);
        fields.optional("tag", tag_, "Judge only the requests with this tag.");
    }
    void declare(const Scenario& scenario, Needs& needs) const override {
        slo_.declare(scenario, needs);
        if (slo_.limits_failures()) needs.judged_loads.insert({slo_.load(), tag_.value_or("")});
    }
    std::string question() const override { return "Do users get quick, correct answers throughout?"; }
    Outcome judge(Evidence& evidence, Figures& figures) const override { return slo_.judge(evidence, tag_, figures); }

    WindowJudge slo_;
    std::optional<std::string> tag_;
};

}  // namespace

std::unique_ptr<SloJudge> make_slo_judge() {
    return std::make_unique<WindowJudge>();
}

std::unique_ptr<Check> make_http_slo() {
    return std::make_unique<HttpSlo>();
}

}  // namespace peakproof
