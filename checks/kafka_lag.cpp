#include <fmt/format.h>

#include "checks/allowance.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "checks/requirements.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration time_to_see = 5s;       ///< For a commit to be made and then read.
constexpr Duration time_to_settle = 2s;    ///< Two reads of a count, which may trail its commit.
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

    std::string question() const override { return "Is queued work finished in time?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        figures.evidence = {{"group", group_},
                            {"topic", topic_},
                            {"limit_s", seconds_json(limits_.age)},
                            {"peak_s", nullptr},
                            {"peak_messages", nullptr}};
        figures.exhibit = ConsumerLag{group_, topic_, limits_.age};
        const auto backlog = evidence.backlog(group_, topic_);
        if (!backlog) return backlog.error();
        if (!backlog->ever_committed)
            return Doubt{"never_committed",
                         fmt::format("{} never committed on {}, so its lag is unknown.", group_, topic_),
                         "See that the group's name is right, and that its consumers run and commit."};
        const auto drain = evidence.drain(*backlog, topic_);
        const auto completion = completion_of(evidence, drain);
        const auto& peak = *std::ranges::max_element(backlog->lags, {}, &Lag::age);
        show(evidence, *backlog, peak, drain, figures);
        figures.evidence["completed"] = to_json(completion.count);
        const auto measured = measurements(peak, drain, completion);
        std::optional<Outcome> worst;
        for (const auto& problem :
             {lost_work(*backlog, drain, completion), too_far_behind(evidence, *backlog), slow_drain(evidence, drain),
              unreadable(evidence, *backlog), untested(evidence, *backlog)}) {
            if (problem && (!worst || problem->gravity() > worst->gravity())) worst = problem;
        }
        if (!worst) return held(measured, drain, completion);
        worst->details().push_back(fmt::format("Lag {}.", measured));
        return *worst;
    }

private:
    Outcome held(const std::string& measured, const Drain& drain, const Completion& completion) const {
        Held held{measured, {drain.delivered, 1, "message", "", "See that the load reaches the broker."}};
        if (!completion.count) {
            held.not_shown = {{"work_uncounted", "whether the messages' work was done, as it goes by commits alone"}};
        } else if (*completion.count > drain.delivered) {
            held.not_shown = {{"excess_work", "that no work was lost, as more was completed than sent"}};
        }
        if (!completed_.empty() || (limits_.messages && *limits_.messages < drain.delivered)) return held;
        if (!limits_.age && !drains_within_)
            return cannot_break(fmt::format("only {} came", counted(drain.delivered, "message")));
        held.time_limit = std::min(limits_.age.value_or(Duration::max()), drains_within_.value_or(Duration::max()));
        return held;
    }

    static void show(const Evidence& evidence, const Backlog& backlog, const Lag& peak, const Drain& drain,
                     Figures& figures) {
        figures.measures = {{"peak lag", to_seconds(peak.age), Measure::Unit::seconds, 5}};
        if (drain.done)
            figures.measures.push_back(
                {"time to drain", to_seconds(*drain.done - drain.from), Measure::Unit::seconds, 5});
        json::array partitions;
        for (const auto& [number, most] : backlog.by_partition) {
            partitions.push_back(json::object{
                {"partition", number}, {"peak_messages", most.messages}, {"peak_s", seconds_json(most.age)}});
        }
        const auto fullest = std::ranges::max_element(backlog.lags, {}, &Lag::messages);
        const auto worked_off = std::ranges::find_if(
            fullest, backlog.lags.end(), [&](const Lag& lag) { return caught_up(*lag.sample, *fullest->sample); });
        std::get<ConsumerLag>(figures.exhibit).worked_off =
            worked_off != backlog.lags.end() ? worked_off->at : drain.done;
        figures.evidence["peak_s"] = seconds_json(peak.age);
        figures.evidence["peak_at_s"] = evidence.offset_json(peak.at);
        figures.evidence["peak_messages"] = fullest->messages;
        figures.evidence["drained_at_s"] = evidence.offset_json(drain.done);
        figures.evidence["drain_s"] = drain.done ? seconds_json(*drain.done - drain.from) : json::value();
        figures.evidence["delivered"] = drain.delivered;
        figures.evidence["partitions"] = partitions;
    }

    Completion completion_of(Evidence& evidence, const Drain& drain) const {
        if (completed_.empty()) return {};
        const auto database = database_for(evidence.scenario(), "completed", database_);
        const auto counts = evidence.counts(database, completed_);
        if (!counts) return {};
        const auto in_the_run = std::ranges::upper_bound(*counts, evidence.timeline().from, {}, &Timed<QueryCount>::at);
        if (in_the_run == counts->begin()) return {};
        const auto& last = *counts->back();
        const auto looked = evidence.last_look(SourceId::count(database, completed_));
        return {last.value - (*std::prev(in_the_run))->value,
                drain.done && looked >= std::max(*drain.done, last.at) + time_to_settle};
    }

    std::string measurements(const Lag& peak, const Drain& drain, const Completion& completion) const {
        auto words = "peaked at " + format_duration(peak.age);
        if (limits_.age) words += fmt::format(" (limit {})", format_duration(*limits_.age));
        words += drain.done ? ", drained in " + format_duration(*drain.done - drain.from) : ", not drained";
        if (!completion.count) return words;
        return words +
               fmt::format("; {} of {} completed", format_count(*completion.count), format_count(drain.delivered));
    }

    std::optional<Outcome> lost_work(const Backlog& backlog, const Drain& drain, const Completion& completion) const {
        if (backlog.expired) {
            return Broken{
                .cause = "messages_expired",
                .summary = fmt::format("retention removed messages from {} before {} had read them.", topic_, group_),
                .fixes = {{.object = ObjectRef::topic(topic_),
                           .setting = Setting::retention,
                           .advice = "Lengthen the topic's retention, or add consumers."}},
                .when = Span{*backlog.expired, *backlog.expired},
                .condition = "messages were expiring unread"};
        }
        if (completed_.empty() || !drain.done || completion.count >= drain.delivered) return std::nullopt;
        if (!completion.settled) {
            return Doubt{"completion_unknown",
                         completion.count ? "the count of completed work was short, but had not been seen to settle."
                                          : "the 'completed' query gave no count before the load began.",
                         "See that the query runs quickly and gives one number, and run again."};
        }
        return Broken{.cause = "work_dropped",
                      .summary = fmt::format("{} committed all {}, but {} never completed.", group_,
                                             counted(drain.delivered, "message"),
                                             format_count(drain.delivered - *completion.count)),
                      .fixes = {{.advice = "Commit a message only after its work is stored, and retry what fails."}},
                      .condition = group_ + " was dropping work"};
    }

    std::optional<Outcome> untested(Evidence& evidence, const Backlog& backlog) const {
        return evidence.idle_in_a_fault(evidence.busy_spans(backlog, topic_),
                                        group_ + " had little or nothing to read");
    }

    LagLimits limits_at(Duration at, const std::vector<Allowances<LagLimits>::InForce>& allowances) const {
        LagLimits limits = limits_;
        for (const auto& allowance : allowances) {
            if (!allowance.span.contains(at)) continue;
            limits = {std::max(limits.age, allowance.limits.age), std::max(limits.messages, allowance.limits.messages)};
        }
        return limits;
    }

    std::optional<Outcome> too_far_behind(const Evidence& evidence, const Backlog& backlog) const {
        const auto allowances = during_.in_force(evidence);
        std::optional<Span> when;
        const Lag* worst = nullptr;
        double worst_excess = 1;
        for (const auto& lag : backlog.lags) {
            const auto limits = limits_at(lag.at, allowances);
            const double excess = std::max(
                limits.age ? ratio(lag.age.count(), std::max<std::int64_t>(1, limits.age->count())).value() : 0,
                limits.messages ? ratio(lag.messages + 1, *limits.messages + 1).value() : 0);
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
        const auto strain = evidence.strain({worst->at - worst->age, worst->at});
        return Broken{
            .cause = "lag_above_limit",
            .summary = fmt::format("{} fell behind by {} from {}.", group_, reached, evidence.moment(when->from)),
            .fixes = {{.advice =
                           fmt::format("Add consumers sooner, up to the topic's {}, or make each message cheaper.",
                                       counted(std::ssize(worst->sample->partitions), "partition"))}},
            .when = when,
            .excuse = strain.only_if(strain.saturated || (!too_many && strain.explains(worst->age, *limits.age)))};
    }

    std::optional<Outcome> slow_drain(const Evidence& evidence, const Drain& drain) const {
        const Duration deadline = drain.from + drains_within_.value_or(Duration{});
        if (drain.done && (!drains_within_ || *drain.done <= deadline)) return std::nullopt;
        if (!drains_within_ || drain.last_behind < deadline - (drain.done ? time_to_settle : 0s)) {
            return Doubt{"drain_not_seen", fmt::format("{} was not watched for long enough to see it drain.", group_),
                         "Run again, to the end; 'drains_within' sets how long to watch."};
        }
        const Span when{drain.from, drain.done.value_or(drain.last_behind)};
        const auto strain = evidence.strain(when);
        return Broken{
            .cause = "slow_drain",
            .summary = fmt::format("{} {} {} after the last message (limit {}).", group_,
                                   drain.done ? "caught up only" : "was still behind", format_duration(when.length()),
                                   format_duration(*drains_within_)),
            .fixes = {{.advice = "Add consumers, up to the number of partitions, or make each message cheaper."}},
            .when = when,
            .excuse =
                strain.only_if(strain.saturated || (drain.done && strain.explains(when.length(), *drains_within_)))};
    }

    std::optional<Outcome> unreadable(const Evidence& evidence, const Backlog& backlog) const {
        std::optional<Duration> since;
        for (std::size_t index = 0; index < backlog.lags.size(); ++index) {
            const auto& lag = backlog.lags[index];
            since = lag.known ? std::nullopt : std::optional(since.value_or(lag.at));
            const Duration until =
                index + 1 < backlog.lags.size() ? backlog.lags[index + 1].at : evidence.timeline().to;
            if (!since || until - *since <= std::min(longest_unknown, limits_.age.value_or(longest_unknown))) continue;
            return Doubt{.cause = "lag_unknown",
                         .summary = fmt::format(
                             "the lag of some partition was unknown from {}: it had no commit, or could not be read.",
                             evidence.moment(*since)),
                         .remedy = "See that the group reads every partition, and that the agent may read the topic.",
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
