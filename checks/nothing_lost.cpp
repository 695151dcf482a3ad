#include <ranges>

#include <fmt/ranges.h>

#include "checks/facts/backlog.hpp"
#include "checks/facts/coverage.hpp"
#include "checks/facts/load.hpp"
#include "checks/requirements.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration time_to_read = 15s;
constexpr Duration time_to_surface = 2s;

/// Every agent's last word on an output, added up. Its times are those of the agent that waited least.
struct Total : Reconciled {
    std::int64_t agents = 0;
    Duration waited = Duration::max();

    void add(const Reconciled& tally) {
        read_at = agents++ == 0 ? tally.read_at : std::min(read_at, tally.read_at);
        acknowledged += tally.acknowledged;
        missing += tally.missing;
        perhaps += tally.perhaps;
        duplicates += tally.duplicates;
        unexpected += tally.unexpected;
        delay.merge(tally.delay);
        if (tally.missing == 0) return;
        waited = std::min(waited, tally.read_at - tally.load_ended);
        if (missing_ids.empty()) missing_ids = tally.missing_ids;
        first_missing_due = std::min(first_missing_due.value_or(Duration::max()), tally.first_missing_due.value());
        last_missing_due = std::max(last_missing_due, tally.last_missing_due);
    }
};

Total total_of(const History& history, const std::string& output) {
    std::map<std::int64_t, const Reconciled*> by_agent;
    for (const auto& tally : history.all<Reconciled>()) {
        if (tally.output == output) by_agent[tally.agent] = &tally;
    }
    Total total;
    total.output = output;
    for (const auto* tally : std::views::values(by_agent)) total.add(*tally);
    return total;
}

class NothingLost : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("load", load_, "A Kafka load with {{message_id}} in its key, its value or a header.", "load");
        fields.required("group", group_, "The consumer group that reads the load's topic.");
        fields.optional("topic", topic_, "The topic in whose records the ids turn up.");
        fields.optional("query", query_, "A query whose first column holds the ids; for 'p99', its second is a time.");
        fields.optional("database", database_, "Where that query runs, if the scenario has several.", "database");
        fields.optional("duplicates", duplicates_, "Extra copies allowed, as a share of the messages. Default: 0%.");
        fields.optional("p99", p99_, "The limit on the delay from a message to its output.");
        fields.optional("within", within_, "How long after the last message one may still turn up. Default: 30s.");
        fields.demand(topic_.empty() != query_.empty(), "topic", "give either 'topic' or 'query'");
        fields.demand(database_.empty() || !query_.empty(), "database", "is only for 'query'");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        const auto& load = scenario.load.at(load_).kafka;
        if (!load || !carries_message_id(*load))
            throw BadInput(
                fmt::format("'{}' must be a Kafka load with {{{{message_id}}}} in its key, value or a header", load_));
        if (load->acks == KafkaLoad::Acks::none)
            throw BadInput("with `acks: none` nobody knows which messages the broker took");
        if (load->topic == topic_)
            throw BadInput("'topic' is the load's own; name the one that the application writes");
        const auto wanted = output_in(scenario);
        auto& output = needs.outputs.try_emplace(wanted.name(), wanted).first->second;
        output.timed = output.timed || wanted.timed;
        output.within = std::max(output.within, within_);
        observe_lag(scenario, needs, group_, load->topic);
        needs.drain = std::max(needs.drain, within_ + time_to_read);
    }

    CheckResult judge(const Run& run) const override {
        const auto total = total_of(run.history, output_in(run.scenario).name());
        auto result = total.agents < run.scenario.agents ? unread(run.history, total) : weigh(run, total);
        result.question = "Does every message come out, once?";
        result.observers = {total.output};
        return result;
    }

private:
    Output output_in(const Scenario& scenario) const {
        const auto database = query_.empty() ? "" : database_for(scenario, "query", database_);
        return {load_, topic_, database, query_, p99_.has_value(), within_};
    }

    std::string place() const { return query_.empty() ? "the topic " + topic_ : "the query's rows"; }

    CheckResult unread(const History& history, const Total& total) const {
        CheckResult result{.cause = "output_unread",
                           .summary = fmt::format("{} could not be read to the end after the load.", place()),
                           .fix = "See that every agent may read it, and quickly, and let the run finish."};
        for (const auto& coverage : history.all<Coverage>()) {
            if (coverage.observer == total.output && !coverage.error.empty()) result.details = {coverage.error};
        }
        return result;
    }

    CheckResult weigh(const Run& run, const Total& total) const {
        const auto doubt = doubt_about(run, total);
        auto result = doubt.value_or(CheckResult{.status = Status::pass, .summary = measurements(total)});
        if (!doubt && total.missing > 0) {
            result = lost(run.history, total);
        } else if (ratio(total.duplicates, total.acknowledged) > duplicates_.fraction) {
            result = duplicated(total);
        } else if (!doubt && p99_) {
            result = too_slow(run.history, total).value_or(result);
        }
        if (result.status != Status::pass) result.details.push_back(fmt::format("In all, {}.", measurements(total)));
        const auto p99 = total.delay.count() > 0 ? std::optional(total.delay.percentile(99)) : std::nullopt;
        if (p99) result.measures = {{"p99 delay", to_seconds(*p99), Measure::Unit::seconds, 1}};
        result.evidence["acknowledged"] = total.acknowledged;
        result.evidence["missing"] = total.missing;
        result.evidence["missing_ids"] = to_json(total.missing_ids);
        result.evidence["perhaps"] = total.perhaps;
        result.evidence["duplicates"] = total.duplicates;
        result.evidence["unexpected"] = total.unexpected;
        result.evidence["p99_s"] = seconds_json(p99);
        return result;
    }

    std::string measurements(const Total& total) const {
        auto words =
            fmt::format("{} of {} found in {}, with {}", format_count(total.acknowledged - total.missing),
                        counted(total.acknowledged, "message"), place(), counted(total.duplicates, "duplicate"));
        if (total.delay.count() > 0) words += "; p99 delay " + format_duration(total.delay.percentile(99));
        if (total.perhaps > 0)
            words +=
                fmt::format("; {} more went unacknowledged, so may or may not be there", format_count(total.perhaps));
        if (total.unexpected > 0) words += fmt::format("; {} never sent", counted(total.unexpected, "id"));
        return words;
    }

    /// Why the counts are not yet the whole truth.
    std::optional<CheckResult> doubt_about(const Run& run, const Total& total) const {
        const auto delivered = sum_of(load_seconds(run.history, load_), &LoadWindow::ok);
        if (delivered == 0 || delivered != total.acknowledged) {
            return CheckResult{
                .cause = "no_messages",
                .summary = fmt::format("{} delivered {}, and {} had an id that could be followed.", load_,
                                       counted(delivered, "message"), format_count(total.acknowledged)),
                .fix = "See that the load reaches the broker, and that no digit touches {{message_id}}."};
        }
        const auto& input = run.scenario.load.at(load_).kafka->topic;
        const auto backlog = backlog_of(run.history, group_, input);
        const auto drained = backlog.lags.empty() ? std::nullopt : drain_of(run, backlog, input).done;
        if (!drained) {
            return CheckResult{
                .cause = "backlog_not_drained",
                .summary = fmt::format("{} was not seen to work through {}, so more may yet come out.", group_, input),
                .fix = "See that the group's name is right and that it commits, or lengthen 'within'."};
        }
        if (total.read_at < *drained + (total.missing > 0 ? time_to_surface : 0s) || total.waited < within_) {
            return CheckResult{
                .cause = "read_too_early",
                .summary = fmt::format("the last read of {} came before the work could be called finished.", place()),
                .fix = "Run again, to the end; 'within' sets how long to wait."};
        }
        if (total.missing < total.acknowledged) return std::nullopt;
        return CheckResult{
            .cause = "nothing_found",
            .summary =
                fmt::format("no id at all was found in {}: either all were lost, or it does not hold them.", place()),
            .fix =
                "Put {{message_id}} in a part of the message that the application copies, as text or a whole number."};
    }

    CheckResult lost(const History& history, const Total& total) const {
        const Span when{*total.first_missing_due, *total.last_missing_due};
        return {
            .status = Status::fail,
            .cause = "messages_lost",
            .summary = fmt::format("{} of {} never reached {}, though {} committed them.", format_count(total.missing),
                                   counted(total.acknowledged, "message"), place(), group_),
            .fix = "Commit a message only after its output is stored, and on SIGTERM finish what was polled.",
            .details = {fmt::format("They were sent from {} to {}. Look for these ids: {}.", moment(history, when.from),
                                    moment(history, when.to), fmt::join(total.missing_ids, ", "))},
            .when = when,
            .condition = group_ + " was losing messages"};
    }

    CheckResult duplicated(const Total& total) const {
        return {.status = Status::fail,
                .cause = "messages_duplicated",
                .summary = fmt::format("{} among {} in {}: {} (limit {}).", counted(total.duplicates, "duplicate"),
                                       counted(total.acknowledged, "message"), place(),
                                       format_share(ratio(total.duplicates, total.acknowledged)),
                                       format_share(duplicates_.fraction)),
                .fix = "Make the write idempotent, and commit before giving up a partition; or allow 'duplicates'."};
    }

    std::optional<CheckResult> too_slow(const History& history, const Total& total) const {
        if (total.delay.count() < total.acknowledged) {
            return CheckResult{
                .cause = "delay_unknown",
                .summary = fmt::format("only {} of {} had a time later than the message itself.",
                                       format_count(total.delay.count()), counted(total.acknowledged, "row")),
                .fix = "Make the query's second column the timestamptz at which the row was written."};
        }
        const auto p99 = total.delay.percentile(99);
        if (p99 <= *p99_) return std::nullopt;
        CheckResult result{.status = Status::fail,
                           .cause = "delay_above_limit",
                           .summary = fmt::format("the p99 delay from a message to {} was {} (limit {}).", place(),
                                                  format_duration(p99), format_duration(*p99_)),
                           .fix = "Add consumers sooner, or shorten the rebalances of a rollout."};
        const auto strain = strain_during(history, timeline(history), load_seconds(history, load_));
        if (strain.explains(p99, *p99_)) excuse(result, strain);
        // A record is timed as it is read, so a reader that stalled adds delay of its own.
        if (query_.empty() && blind_spot(history, total.output)) {
            result.status = Status::inconclusive;
            result.cause = "observer_blind";
        }
        return result;
    }

    std::string load_;
    std::string group_;
    std::string topic_;
    std::string query_;
    std::string database_;
    Share duplicates_{0};
    std::optional<Duration> p99_;
    Duration within_ = 30s;
};

}  // namespace

std::unique_ptr<Check> make_nothing_lost() {
    return std::make_unique<NothingLost>();
}

}  // namespace peakproof
