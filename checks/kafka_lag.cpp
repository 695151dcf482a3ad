#include <fmt/format.h>

#include "checks/allowance.hpp"
#include "checks/facts/backlog.hpp"
#include "checks/facts/coverage.hpp"
#include "checks/facts/load.hpp"
#include "checks/requirements.hpp"
#include "model/history/observer_names.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration time_to_see = 5s;
constexpr Duration time_to_settle = 2s;
constexpr Duration longest_unknown = 10s;  ///< Twice the usual interval between automatic commits.

struct LagLimits {
    std::optional<Duration> age;
    std::optional<std::int64_t> messages;

    void describe(Fields& fields) {
        fields.optional("max", age, "The longest that any message may wait.");
        fields.optional("max_messages", messages, "The most messages that may wait, over all partitions.");
    }
};

struct Completion {
    std::optional<std::int64_t> count;
    bool settled = false;
};

class KafkaLag : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("group", group_, "The consumer group.");
        fields.required("topic", topic_, "The topic that it reads.");
        limits_.describe(fields);
        fields.optional("drains_within", drains_within_, "How soon after the last message the backlog must be gone.");
        fields.optional("completed", completed_, "A query that counts finished work: one for each message.");
        fields.optional("database", database_, "Where that query runs, if the scenario has several.", "database");
        during_.describe(fields);
        fields.demand(limits_.age || limits_.messages || drains_within_, "max",
                      "give 'max', 'max_messages' or 'drains_within'");
        fields.demand(database_.empty() || !completed_.empty(), "database", "is only for 'completed'");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        observe_lag(scenario, needs, group_, topic_);
        if (!completed_.empty()) needs.counts.insert({database_for(scenario, "completed", database_), completed_});
        const Duration patience = std::max(drains_within_, limits_.age).value_or(1min);
        const auto recovery = during_.longest_recovery();
        needs.drain = std::max(needs.drain, patience + recovery.value_or(0s) + time_to_see);
        if (recovery) needs.after_faults = std::max(needs.after_faults, *recovery + time_to_see);
    }

    CheckResult judge(const Run& run) const override {
        const auto backlog = backlog_of(run.history, group_, topic_);
        auto result = backlog.lags.empty() || backlog.lags.back().produced == 0 || !backlog.ever_committed
                          ? unknown(backlog)
                          : weigh(run, backlog);
        result.observers = {observer_name::lag(group_, topic_)};
        result.question = "Is queued work finished in time?";
        result.evidence["group"] = group_;
        result.evidence["topic"] = topic_;
        result.evidence["limit_s"] = seconds_json(limits_.age);
        return result;
    }

private:
    CheckResult unknown(const Backlog& backlog) const {
        CheckResult result{.cause = "no_messages",
                           .summary = fmt::format("no message was seen to reach {} during the run.", topic_),
                           .fix = "See that the topic's name is right, and that a load writes to it.",
                           .evidence = {{"peak_s", nullptr}, {"peak_messages", nullptr}}};
        if (backlog.lags.empty() || backlog.lags.back().produced == 0) return result;
        result.cause = "never_committed";
        result.summary = fmt::format("{} never committed on {}, so its lag is unknown.", group_, topic_);
        result.fix = "See that the group's name is right, and that its consumers run and commit.";
        return result;
    }

    CheckResult weigh(const Run& run, const Backlog& backlog) const {
        const auto drain = drain_of(run, backlog, topic_);
        const auto completion = completion_of(run, drain);
        const auto& peak = *std::ranges::max_element(backlog.lags, {}, &Lag::age);
        const auto measured = measurements(peak, drain, completion);
        std::vector<CheckResult> problems;
        for (const auto& problem : {lost_work(backlog, drain, completion), too_far_behind(run.history, backlog),
                                    slow_drain(run.history, drain), unreadable(run.history, backlog)}) {
            if (problem) problems.push_back(*problem);
        }
        CheckResult result{.status = Status::pass, .summary = measured};
        if (!problems.empty()) {
            result = *std::ranges::min_element(problems, {},
                                               [](const CheckResult& each) { return each.status != Status::fail; });
            result.details.push_back(fmt::format("Lag {}.", measured));
        }
        result.measures = {{"peak lag", to_seconds(peak.age), Measure::Unit::seconds, 5}};
        if (drain.done)
            result.measures.push_back(
                {"time to drain", to_seconds(*drain.done - drain.from), Measure::Unit::seconds, 5});
        json::array partitions;
        for (const auto& [number, most] : backlog.by_partition) {
            partitions.push_back(json::object{
                {"partition", number}, {"peak_messages", most.messages}, {"peak_s", seconds_json(most.age)}});
        }
        result.evidence["peak_s"] = seconds_json(peak.age);
        result.evidence["peak_at_s"] = offset_json(run.history, peak.at);
        result.evidence["peak_messages"] = std::ranges::max_element(backlog.lags, {}, &Lag::messages)->messages;
        result.evidence["drained_at_s"] = offset_json(run.history, drain.done);
        result.evidence["drain_s"] = drain.done ? seconds_json(*drain.done - drain.from) : json::value();
        result.evidence["delivered"] = drain.delivered;
        result.evidence["completed"] = to_json(completion.count);
        result.evidence["partitions"] = partitions;
        return result;
    }

    Completion completion_of(const Run& run, const Drain& drain) const {
        if (completed_.empty()) return {};
        const auto database = database_for(run.scenario, "completed", database_);
        const Timed<QueryCount>* before = nullptr;
        const Timed<QueryCount>* last = nullptr;
        for (const auto& count : run.history.all<QueryCount>()) {
            if (count.database != database || count.query != completed_) continue;
            if (count.at <= timeline(run.history).from) before = &count;
            last = &count;
        }
        if (before == nullptr) return {};
        const auto looked = last_look(run.history, observer_name::count(database, completed_));
        return {last->value - before->value, drain.done && looked >= std::max(*drain.done, last->at) + time_to_settle};
    }

    std::string measurements(const Lag& peak, const Drain& drain, const Completion& completion) const {
        auto words = "peaked at " + format_duration(peak.age);
        if (limits_.age) words += fmt::format(" (limit {})", format_duration(*limits_.age));
        words += drain.done ? ", drained in " + format_duration(*drain.done - drain.from) : ", not drained";
        if (!completion.count)
            return words + fmt::format("; by commits alone, so whether the work of {} was done is unknown",
                                       counted(drain.delivered, "message"));
        words += fmt::format("; {} of {} completed", format_count(*completion.count), format_count(drain.delivered));
        return *completion.count > drain.delivered ? words + " (the excess could hide losses)" : words;
    }

    std::optional<CheckResult> lost_work(const Backlog& backlog, const Drain& drain,
                                         const Completion& completion) const {
        if (backlog.expired) {
            return CheckResult{
                .status = Status::fail,
                .cause = "messages_expired",
                .summary = fmt::format("retention removed messages from {} before {} had read them.", topic_, group_),
                .fix = "Lengthen the topic's retention, or add consumers.",
                .when = Span{*backlog.expired, *backlog.expired},
                .condition = "messages were expiring unread"};
        }
        if (completed_.empty() || !drain.done || completion.count >= drain.delivered) return std::nullopt;
        if (!completion.settled) {
            return CheckResult{
                .cause = "completion_unknown",
                .summary = completion.count ? "the count of completed work was short, but had not been seen to settle."
                                            : "the 'completed' query gave no count before the load began.",
                .fix = "See that the query runs quickly and gives one number, and run again."};
        }
        return CheckResult{.status = Status::fail,
                           .cause = "work_dropped",
                           .summary = fmt::format("{} committed all {}, but {} never completed.", group_,
                                                  counted(drain.delivered, "message"),
                                                  format_count(drain.delivered - *completion.count)),
                           .fix = "Commit a message only after its work is stored, and retry what fails.",
                           .condition = group_ + " was dropping work"};
    }

    LagLimits limits_at(Duration at, const std::vector<Allowances<LagLimits>::InForce>& allowances) const {
        LagLimits limits = limits_;
        for (const auto& allowance : allowances) {
            if (!allowance.span.contains(at)) continue;
            limits = {std::max(limits.age, allowance.limits.age), std::max(limits.messages, allowance.limits.messages)};
        }
        return limits;
    }

    std::optional<CheckResult> too_far_behind(const History& history, const Backlog& backlog) const {
        const auto allowances = during_.in_force(history);
        std::optional<Span> when;
        const Lag* worst = nullptr;
        double worst_excess = 1;
        for (const auto& lag : backlog.lags) {
            const auto limits = limits_at(lag.at, allowances);
            const double excess =
                std::max(limits.age ? ratio(lag.age.count(), std::max<std::int64_t>(1, limits.age->count())) : 0,
                         limits.messages ? ratio(lag.messages + 1, *limits.messages + 1) : 0);
            if (excess > 1) extend(when, {lag.at, lag.at});
            if (excess <= worst_excess) continue;
            worst_excess = excess;
            worst = &lag;
        }
        if (worst == nullptr) return std::nullopt;
        const auto limits = limits_at(worst->at, allowances);
        const bool too_many = limits.messages && worst->messages > *limits.messages;
        const auto reached =
            too_many ? fmt::format("{} (limit {})", counted(worst->messages, "message"), format_count(*limits.messages))
                     : fmt::format("{} on partition {} (limit {})", format_duration(worst->age),
                                   worst->oldest_partition, format_duration(*limits.age));
        CheckResult result{
            .status = Status::fail,
            .cause = "lag_above_limit",
            .summary = fmt::format("{} fell behind by {} from {}.", group_, reached, moment(history, when->from)),
            .fix = fmt::format("Add consumers sooner, up to the topic's {}, or make each message cheaper.",
                               counted(std::ssize(worst->sample->partitions), "partition")),
            .when = when};
        const auto strain = strain_during(history, {worst->at - worst->age, worst->at});
        if (strain.saturated || (!too_many && strain.explains(worst->age, *limits.age))) excuse(result, strain);
        return result;
    }

    std::optional<CheckResult> slow_drain(const History& history, const Drain& drain) const {
        const Duration deadline = drain.from + drains_within_.value_or(Duration{});
        if (drain.done && (!drains_within_ || *drain.done <= deadline)) return std::nullopt;
        if (!drains_within_ || drain.last_behind < deadline - (drain.done ? time_to_settle : 0s)) {
            return CheckResult{.cause = "drain_not_seen",
                               .summary = fmt::format("{} was not watched for long enough to see it drain.", group_),
                               .fix = "Run again, to the end; 'drains_within' sets how long to watch."};
        }
        const Span when{drain.from, drain.done.value_or(drain.last_behind)};
        CheckResult result{.status = Status::fail,
                           .cause = "slow_drain",
                           .summary = fmt::format("{} {} {} after the last message (limit {}).", group_,
                                                  drain.done ? "caught up only" : "was still behind",
                                                  format_duration(when.length()), format_duration(*drains_within_)),
                           .fix = "Add consumers, up to the number of partitions, or make each message cheaper.",
                           .when = when};
        const auto strain = strain_during(history, when);
        if (strain.saturated || (drain.done && strain.explains(when.length(), *drains_within_))) excuse(result, strain);
        return result;
    }

    std::optional<CheckResult> unreadable(const History& history, const Backlog& backlog) const {
        std::optional<Duration> since;
        for (std::size_t index = 0; index < backlog.lags.size(); ++index) {
            const auto& lag = backlog.lags[index];
            since = lag.known ? std::nullopt : std::optional(since.value_or(lag.at));
            const Duration until = index + 1 < backlog.lags.size() ? backlog.lags[index + 1].at : timeline(history).to;
            if (!since || until - *since <= std::min(longest_unknown, limits_.age.value_or(longest_unknown))) continue;
            return CheckResult{
                .cause = "lag_unknown",
                .summary = fmt::format(
                    "the lag of some partition was unknown from {}: it had no commit, or could not be read.",
                    moment(history, *since)),
                .fix = "See that the group reads every partition, and that the agent may read the topic.",
                .when = Span{*since, until}};
        }
        return std::nullopt;
    }

    std::string group_;
    std::string topic_;
    LagLimits limits_;
    std::optional<Duration> drains_within_;
    std::string completed_;
    std::string database_;
    Allowances<LagLimits> during_;
};

}  // namespace

std::unique_ptr<Check> make_kafka_lag() {
    return std::make_unique<KafkaLag>();
}

}  // namespace peakproof
