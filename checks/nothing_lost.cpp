#include <ranges>

#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "checks/requirements.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr Duration time_to_read = 15s;    ///< Two reads of a query, at their slowest.
constexpr Duration time_to_surface = 2s;  ///< An output may trail its commit.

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

Total total_of(const Samples<Reconciled>& tallies) {
    std::map<std::int64_t, const Reconciled*> by_agent;
    for (const auto* tally : tallies) by_agent[tally->agent] = tally;
    Total total;
    total.output = tallies.front()->output;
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
        auto& output = needs.outputs.try_emplace(wanted.source(), wanted).first->second;
        output.timed = output.timed || wanted.timed;
        output.within = std::max(output.within, within_);
        observe_lag(scenario, needs, group_, load->topic);
        needs.drain = std::max(needs.drain, within_ + time_to_read);
    }

    std::string question() const override { return "Does every message come out, once?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto source = output_in(evidence.scenario()).source();
        const auto total = evidence.output(source).transform(total_of);
        if (!total || total->agents < evidence.scenario().agents) {
            Doubt unread{"output_unread", fmt::format("{} could not be read to the end after the load.", place()),
                         "See that every agent may read it, and quickly, and let the run finish."};
            if (const auto blind = evidence.blindness(source)) unread.details = {blind->summary};
            return unread;
        }
        const auto p99 = total->delay.count() > 0 ? std::optional(total->delay.percentile(99)) : std::nullopt;
        if (p99) figures.measures = {{"p99 delay", to_seconds(*p99), Measure::Unit::seconds, 1}};
        figures.evidence = {{"acknowledged", total->acknowledged},
                            {"missing", total->missing},
                            {"missing_ids", to_json(total->missing_ids)},
                            {"perhaps", total->perhaps},
                            {"duplicates", total->duplicates},
                            {"unexpected", total->unexpected},
                            {"p99_s", seconds_json(p99)}};
        if (auto problem = problem_with(evidence, *total)) {
            problem->details().push_back(fmt::format("In all, {}.", measurements(*total)));
            return *problem;
        }
        Held held{measurements(*total), {total->acknowledged, 1, "numbered message"}};
        if (total->perhaps > 0)
            held.not_shown = {{"unacknowledged", fmt::format("what became of {} more that went unacknowledged",
                                                             format_count(total->perhaps))}};
        return held;
    }

private:
    Output output_in(const Scenario& scenario) const {
        const auto database = query_.empty() ? "" : database_for(scenario, "query", database_);
        return {load_, topic_, database, query_, p99_.has_value(), within_};
    }

    std::string place() const { return query_.empty() ? "the topic " + topic_ : "the query's rows"; }

    std::optional<Outcome> problem_with(Evidence& evidence, const Total& total) const {
        const auto& input = evidence.scenario().load.at(load_).kafka->topic;
        const auto backlog = evidence.backlog(group_, input);
        const auto doubt = doubt_about(evidence, total, backlog ? evidence.drain(*backlog, input).done : std::nullopt);
        if (!doubt && total.missing > 0) return lost(evidence, total);
        if (ratio(total.duplicates, total.acknowledged).value_or(0) > duplicates_.fraction) return duplicated(total);
        if (doubt) return *doubt;
        if (auto slow = p99_ ? too_slow(evidence, total) : std::nullopt) return slow;
        return evidence.idle_in_a_fault(evidence.busy_spans(*backlog, input),
                                        group_ + " had little or nothing to read");
    }

    std::string measurements(const Total& total) const {
        auto words =
            fmt::format("{} of {} found in {}, with {}", format_count(total.acknowledged - total.missing),
                        counted(total.acknowledged, "message"), place(), counted(total.duplicates, "duplicate"));
        if (total.delay.count() > 0) words += "; p99 delay " + format_duration(total.delay.percentile(99));
        if (total.unexpected > 0) words += fmt::format("; {} never sent", counted(total.unexpected, "id"));
        return words;
    }

    /// Why the counts are not yet the whole truth.
    std::optional<Doubt> doubt_about(Evidence& evidence, const Total& total, std::optional<Duration> drained) const {
        const auto delivered = sum_of(evidence.load(load_).value_or(std::vector<LoadSecond>()), &LoadWindow::ok);
        if (delivered == 0 || delivered != total.acknowledged) {
            return Doubt{.cause = "no_messages",
                         .summary = fmt::format("{} delivered {}, and {} had an id that could be followed.", load_,
                                                counted(delivered, "message"), format_count(total.acknowledged)),
                         .remedy = "See that the load reaches the broker, and that no digit touches {{message_id}}."};
        }
        if (!drained) {
            return Doubt{.cause = "backlog_not_drained",
                         .summary = fmt::format("{} was not seen to work through {}, so more may yet come out.", group_,
                                                evidence.scenario().load.at(load_).kafka->topic),
                         .remedy = "See that the group's name is right and that it commits, or lengthen 'within'."};
        }
        if (total.read_at < *drained + (total.missing > 0 ? time_to_surface : 0s) || total.waited < within_) {
            return Doubt{
                .cause = "read_too_early",
                .summary = fmt::format("the last read of {} came before the work could be called finished.", place()),
                .remedy = "Run again, to the end; 'within' sets how long to wait."};
        }
        if (total.missing < total.acknowledged) return std::nullopt;
        return Doubt{
            .cause = "nothing_found",
            .summary =
                fmt::format("no id at all was found in {}: either all were lost, or it does not hold them.", place()),
            .remedy =
                "Put {{message_id}} in a part of the message that the application copies, as text or a whole number."};
    }

    Broken lost(const Evidence& evidence, const Total& total) const {
        const Span when{*total.first_missing_due, *total.last_missing_due};
        return {
            .cause = "messages_lost",
            .summary = fmt::format("{} of {} never reached {}, though {} committed them.", format_count(total.missing),
                                   counted(total.acknowledged, "message"), place(), group_),
            .fixes = {{.advice =
                           "Commit a message only after its output is stored, and on SIGTERM finish what was polled."}},
            .details = {fmt::format("They were sent from {} to {}. Look for these ids: {}.", evidence.moment(when.from),
                                    evidence.moment(when.to), fmt::join(total.missing_ids, ", "))},
            .when = when,
            .condition = group_ + " was losing messages"};
    }

    Broken duplicated(const Total& total) const {
        return {
            .cause = "messages_duplicated",
            .summary = fmt::format("{} among {} in {}: {} (limit {}).", counted(total.duplicates, "duplicate"),
                                   counted(total.acknowledged, "message"), place(),
                                   format_share(ratio(total.duplicates, total.acknowledged).value()),
                                   format_share(duplicates_.fraction)),
            .fixes = {
                {.advice =
                     "Make the write idempotent, and commit before giving up a partition; or allow 'duplicates'."}}};
    }

    std::optional<Outcome> too_slow(Evidence& evidence, const Total& total) const {
        if (total.delay.count() < total.acknowledged) {
            return Doubt{"delay_unknown",
                         fmt::format("only {} of {} had a time later than the message itself.",
                                     format_count(total.delay.count()), counted(total.acknowledged, "row")),
                         "Make the query's second column the timestamptz at which the row was written."};
        }
        const auto p99 = total.delay.percentile(99);
        if (p99 <= *p99_) return std::nullopt;
        const auto strain = evidence.strain(evidence.timeline(), evidence.load(load_).value());
        return Broken{.cause = "delay_above_limit",
                      .summary = fmt::format("the p99 delay from a message to {} was {} (limit {}).", place(),
                                             format_duration(p99), format_duration(*p99_)),
                      .fixes = {{.advice = "Add consumers sooner, or shorten the rebalances of a rollout."}},
                      // A record is timed as it is read, so a reader that stalled adds delay of its own.
                      .by_absence = query_.empty(),
                      .excuse = strain.only_if(strain.explains(p99, *p99_))};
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
