#include "checks/http_slo.hpp"

#include <array>
#include <cmath>

#include <fmt/ranges.h>

#include "checks/allowance.hpp"
#include "checks/facts/load.hpp"
#include "checks/requirements.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

struct Percentile {
    std::string_view key;
    double percent;
};

constexpr std::array<Percentile, 5> percentiles{{{"p50", 50}, {"p90", 90}, {"p95", 95}, {"p99", 99}, {"max", 100}}};
constexpr double default_errors = 0.01;
constexpr Duration queueing = 1s;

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
        fields.demand(window_ >= 1s && window_ % 1s == 0s, "window", "must be a whole number of seconds, from 1s");
        fields.demand(
            limits_.error_share() < 1 || std::ranges::any_of(limits_.latency, &std::optional<Duration>::has_value),
            "errors", "100% with no latency limit could never fail");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        require_http(scenario, load_);
        if (const auto recovery = during_.longest_recovery()) {
            needs.after_faults = std::max(needs.after_faults, *recovery + window_);
        }
    }

    const std::string& load() const override { return load_; }
    std::optional<Duration> latency_limit() const override { return std::ranges::max(limits_.latency); }

    CheckResult judge(const Run& run, const std::optional<std::string>& tag) const override {
        const auto seconds = without_idle(load_seconds(run.history, load_, tag));
        if (seconds.empty()) {
            return {.cause = "no_requests",
                    .summary = fmt::format("{} made no request{}.", load_, tag ? " tagged " + *tag : ""),
                    .fix = "See that the load runs, and that the tag is one of its own."};
        }
        const auto allowances = during_.in_force(run.history);
        const auto regimes = regimes_of(seconds, allowances);
        std::vector<Finding> findings;
        for (const auto& [faults, regime] : regimes) {
            for (const auto& objective : objectives_of(regime.limits)) {
                findings.push_back(slide(run, objective, faults, regime.seconds));
            }
        }
        const auto& gravest = *std::ranges::max_element(findings, {}, &Finding::severity);
        auto result =
            gravest.breach ? breached(run, gravest, findings, allowances) : held(run, seconds, findings, allowances);
        result.question = "Do users get quick, correct answers throughout?";
        result.evidence["load"] = load_;
        result.evidence["requests"] = sum_of(seconds, &LoadWindow::scheduled);
        for (std::size_t index = 0; index < percentiles.size(); ++index) {
            if (const auto limit = limits_.latency[index])
                result.evidence[fmt::format("{}_limit_s", percentiles[index].key)] = seconds_json(limit);
        }
        result.evidence["window_s"] = seconds_json(window_);
        result.evidence["objectives"] = evidence_of(run.history, findings);
        return result;
    }

private:
    using InForce = std::vector<Allowances<Limits>::InForce>;

    std::map<std::string, Regime> regimes_of(const std::vector<LoadSecond>& seconds, const InForce& allowances) const {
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

    Finding slide(const Run& run, const Objective& objective, const std::string& faults,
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
        Finding finding{objective, faults};
        for (std::size_t from = 0, to = length; to <= seconds.size(); ++from, ++to) {
            const auto window = seconds.subspan(from, length);
            const double share = ratio(bad[to] - bad[from], all[to] - all[from]);
            if (from == 0 || share > finding.worst_share) {
                finding.worst_share = share;
                finding.worst = window;
            }
            if (!broken(from, to)) continue;
            std::size_t first = from;
            std::size_t last = to - 1;
            while (first < last && !broken(first, first + 1)) ++first;
            while (first < last && !broken(last, last + 1)) --last;
            if (finding.severity() < 2) finding.excuse = excuse_for(run, objective, window);
            finding.breach = {finding.breach ? finding.breach->from : seconds[first].start, seconds[last].span().to};
        }
        return finding;
    }

    // Would the window have held without the delay that the rehearsal added?
    std::optional<Strain> excuse_for(const Run& run, const Objective& objective,
                                     std::span<const LoadSecond> window) const {
        const Duration timeout = run.scenario.load.at(load_).http->timeout;
        const Span span{window.front().start, window.back().span().to};
        const Duration patience = objective.latency.value_or(timeout);
        auto strain = strain_during(run.history, span.widened(1s, patience), window);
        bool saturated = false;
        std::int64_t bad = 0;
        for (const auto& second : window) {
            auto own = objective.bad(second);
            if (own == 0) continue;
            strain.saturated = strain_during(run.history, second.span().widened(0s, patience)).saturated;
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

    static std::string breach_words(const History& history, const Finding& finding) {
        const auto& objective = finding.objective;
        const auto reached = objective.latency ? format_duration(objective.measure(merged(finding.worst).latency))
                                               : format_share(finding.worst_share);
        return fmt::format("{} reached {} (limit {}{}) from {}.", objective.key, reached, objective.limit(),
                           finding.faults.empty() ? "" : " during " + finding.faults,
                           moment(history, finding.breach->from));
    }

    static CheckResult breached(const Run& run, const Finding& gravest, const std::vector<Finding>& findings,
                                const InForce& allowances) {
        const bool slow = gravest.objective.latency.has_value();
        CheckResult result{
            .status = Status::fail,
            .cause = slow ? "latency_above_slo" : fmt::format("{}_above_slo", gravest.objective.key),
            .summary = breach_words(run.history, gravest),
            .fix = "Find what changed at that moment on the report's timeline: pods, connections or a fault.",
            .when = gravest.breach};
        for (const auto& other : findings) {
            if (other.breach && &other != &gravest)
                result.details.push_back("Also, " + breach_words(run.history, other));
        }
        const auto errors = merged(gravest.worst).errors;
        if (!slow) {
            if (!errors.empty())
                result.details.push_back(fmt::format("In the worst window: {}.", errors_in_words(errors)));
            result.evidence["errors"] = to_json(errors);
        }
        for (const auto& allowance : allowances) {
            if (!gravest.faults.empty() ||
                !Span{allowance.span.to, allowance.span.to + 2s}.contains(gravest.breach->from))
                continue;
            result.cause = "slow_recovery";
            result.details.push_back(fmt::format("That was the deadline for recovering from {}.", allowance.fault));
            result.fix = "Look for retries, queues or broken connections that outlast the fault.";
        }
        if (gravest.excuse) excuse(result, *gravest.excuse);
        return result;
    }

    CheckResult held(const Run& run, const std::vector<LoadSecond>& seconds, const std::vector<Finding>& findings,
                     const InForce& allowances) const {
        for (const auto& fault : run.scenario.faults) {
            const auto span = fault_span(run.history, fault.name);
            const auto meets = [&](const LoadSecond& second) {
                return second.sum(&LoadWindow::scheduled) > 0 && span->overlaps(second.span());
            };
            if (!span || std::ranges::any_of(seconds, meets)) continue;
            return {.cause = "fault_without_load",
                    .summary = fmt::format("this load sent nothing while {} was in force.", fault.name),
                    .fix = "End the load's last stage with 'until: faults_done'."};
        }
        for (const auto& allowance : allowances) {
            if (seconds.back().start >= allowance.span.to) continue;
            return {
                .cause = "recovery_not_seen",
                .summary = fmt::format("the load ended before the deadline for recovering from {}.", allowance.fault),
                .fix = "End the load's last stage with 'until: faults_done'."};
        }
        const auto total = merged(seconds);
        CheckResult result{.status = Status::pass};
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
                result.details.push_back(fmt::format("During {}: {}.", finding.faults, words));
            }
        }
        result.summary = fmt::format("held in every {} of {}: {}", format_duration(window_),
                                     counted(total.scheduled, "request"), fmt::join(parts, ", "));
        return result;
    }

    static json::array evidence_of(const History& history, const std::vector<Finding>& findings) {
        json::array items;
        for (const auto& finding : findings) {
            const auto& objective = finding.objective;
            items.push_back(json::object{
                {"name", objective.key},
                {"during", finding.faults.empty() ? json::value() : json::value(finding.faults)},
                {"limit_s", seconds_json(objective.latency)},
                {"allowed_share", objective.allowed},
                {"worst_share", finding.worst_share},
                {"broken_at_s", offset_json(history, finding.breach.transform([](Span span) { return span.from; }))}});
        }
        return items;
    }

    std::string load_;
    Limits limits_;
    Duration window_ = 10s;
    Allowances<Limits> during_;
};

class HttpSlo : public Check {
    void describe(Fields& fields) override {
        slo_.describe(fields);
        fields.optional("tag", tag_, "Judge only the requests with this tag.");
    }
    void declare(const Scenario& scenario, Needs& needs) const override { slo_.declare(scenario, needs); }
    CheckResult judge(const Run& run) const override { return slo_.judge(run, tag_); }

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
