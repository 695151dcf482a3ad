#include <fmt/format.h>

#include "checks/facts/budget.hpp"
#include "checks/facts/coverage.hpp"
#include "model/history/observer_names.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

struct Refusals {
    std::string evidence;  ///< Empty where nothing could have shown one.
    std::int64_t count = 0;
    std::optional<Span> when;
    std::string message;

    std::string words() const {
        if (evidence.empty()) return "refused logins unknown (no server log or canary)";
        const std::string noun = evidence == "canary" ? "canary login" : "login";
        return (count == 0 ? "no " + noun : counted(count, noun)) + " refused";
    }
};

Refusals refusals_of(const History& history, const std::string& database) {
    Refusals refusals;
    std::map<RefusalEvidence, std::int64_t> counts;
    for (const auto& refused : history.all<LoginsRefused>()) {
        if (refused.database != database || refused.count == 0 || !timeline(history).contains(refused.at)) continue;
        counts[refused.evidence] += refused.count;
        extend(refusals.when, {refused.at, refused.at});
        if (refusals.message.empty()) refusals.message = refused.message;
    }
    // The log holds the canary's refusals too, so the two are not added.
    const auto logged = counts[RefusalEvidence::server_log];
    const auto canaries = counts[RefusalEvidence::canary];
    refusals.count = std::max(logged, canaries);
    if (logged >= canaries && (logged > 0 || last_look(history, observer_name::server_log(database)))) {
        refusals.evidence = "server_log";
    } else if (canaries > 0 || last_look(history, observer_name::canary(database))) {
        refusals.evidence = "canary";
    }
    return refusals;
}

/// How close one usage came to its limit.
struct Pressure {
    const LimitUsage* usage = nullptr;
    const ConnectionCount* tightest = nullptr;
    double share = -1;
    std::optional<Span> short_of_headroom;
    std::optional<Span> exhausted;

    std::int64_t usable() const { return usage->period_at(tightest->at)->usable; }
    int gravity() const { return exhausted ? 2 : short_of_headroom ? 1 : 0; }
};

Pressure pressure_on(const LimitUsage& usage, Share headroom) {
    Pressure pressure{&usage};
    for (std::size_t index = 0; index < usage.counts.size(); ++index) {
        const auto& count = usage.counts[index];
        const auto* period = usage.period_at(count.at);
        if (period == nullptr) continue;
        const double share = ratio(count.used, std::max<std::int64_t>(1, period->usable));
        if (share > pressure.share) {
            pressure.share = share;
            pressure.tightest = &count;
        }
        const Duration next = index + 1 < usage.counts.size() ? usage.counts[index + 1].at : period->span.to;
        const Span lasted{count.at, std::min(next, period->span.to)};
        if (count.used > period->usable || count.used + count.own >= period->capacity)
            extend(pressure.exhausted, lasted);
        if (share > 1 - headroom.fraction + 1e-9) extend(pressure.short_of_headroom, lasted);
    }
    return pressure;
}

// What had just changed.
std::string occasion(const LimitUsage& usage, Duration at, Duration start) {
    const auto* period = usage.period_at(at);
    if (period != nullptr && period->imposed && at - period->span.from < 2s) {
        return fmt::format(", when {} fell to {}", usage.limit_name, period->limit);
    }
    for (const auto& owner : usage.owners) {
        if (owner.workload != nullptr && owner.workload->rolling(at)) return ", during a rollout of " + owner.name;
    }
    const auto* largest = largest_owner(usage);
    if (largest == nullptr) return "";
    const auto& workload = *largest->workload;
    const auto before = workload.census(start).total();
    const auto now = workload.census(at + 1s).total();
    if (now <= before) return "";
    return fmt::format(", as {} took {} from {} to {} pods", workload.autoscaler.empty() ? "scaling" : "the HPA",
                       workload.name, before, now);
}

json::array owners_json(const LimitUsage& usage, const Demand& demand) {
    json::array owners;
    for (const auto& owner : usage.owners) {
        json::object item{{"name", owner.name}, {"peak", owner.peak}};
        const auto term = std::ranges::find(demand.terms, &owner, &Demand::Term::owner);
        if (term != demand.terms.end()) {
            item["pool"] = owner.pool;
            item["busiest"] = owner.busiest > 0 ? json::value(owner.busiest) : json::value();
            item["max_replicas"] = owner.workload->max_replicas();
            item["pods"] = to_json(term->pods);
            item["pods_in_all"] = term->pods.total();
        }
        owners.push_back(std::move(item));
    }
    return owners;
}

json::object budget_json(const LimitUsage& usage) {
    const auto demand = greatest_demand(usage);
    return {{"peak", usage.fullest().used},
            {"usable", usage.period_at(usage.fullest().at)->usable},
            {"held_by_terminating", usage.most(&ConnectionCount::terminating)},
            {"wanted", demand.wanted()},
            {"usable_when_wanted", demand.period->usable},
            {"clients", owners_json(usage, demand)}};
}

class DbConnections : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("database", database_, "The database to judge.", "database");
        fields.optional("headroom", headroom_, "The share of usable connections that must stay free; 5% by default.");
        fields.demand(headroom_.fraction < 1, "headroom", "must be less than 100%");
    }

    CheckResult judge(const Run& run) const override {
        const auto workloads = workloads_of(run.history);
        const auto usages = usages_of(run, workloads, database_);
        const auto refusals = refusals_of(run.history, database_);
        // A session that has yet to name its role may be the canary's.
        const auto named = [](const ConnectionOwner& owner) { return owner.name != logging_in; };
        auto result = usages.empty() || std::ranges::none_of(usages.front().owners, named)
                          ? unseen(run.history, refusals)
                          : weigh(run.history, workloads, usages, refusals);
        result.observers = {observer_name::postgres(database_)};
        result.question = "Does the database have connections to spare?";
        result.evidence["database"] = database_;
        result.evidence["refused_logins"] = refusals.evidence.empty() ? json::value() : json::value(refusals.count);
        result.evidence["refusal_evidence"] =
            refusals.evidence.empty() ? json::value() : json::value(refusals.evidence);
        if (refusals.count > 0) result.evidence["refusal_message"] = refusals.message;
        return result;
    }

private:
    CheckResult ran_out(const History& history, Span when, const std::string& occasion,
                        const Refusals& refusals) const {
        return {.status = Status::fail,
                .cause = "connections_exhausted",
                .summary = fmt::format("{} ran out at {}{}; {}.", database_, moment(history, when.from), occasion,
                                       refusals.words()),
                .fix = "Smaller pools, a higher limit, or PgBouncer in front.",
                .when = when,
                .condition = database_ + " was out of connections"};
    }

    CheckResult unseen(const History& history, const Refusals& refusals) const {
        if (refusals.when) return ran_out(history, *refusals.when, "", refusals);
        return {.cause = "no_connections_seen",
                .summary = fmt::format("no session but peakproof's own was seen on {}.", database_),
                .fix = "See that the URL works, and that it names the server that the application uses."};
    }

    CheckResult weigh(const History& history, const Workloads& workloads, const std::vector<LimitUsage>& usages,
                      const Refusals& refusals) const {
        std::vector<Pressure> pressures;
        pressures.reserve(usages.size());
        for (const auto& usage : usages) pressures.push_back(pressure_on(usage, headroom_));
        // The first limit to give way is the cause; later ones only found it so.
        const auto& worst = *std::ranges::max_element(pressures, {}, [](const Pressure& each) {
            return std::tuple(each.gravity(), each.exhausted ? -each.exhausted->from : Duration{}, each.share);
        });
        auto result = worst.gravity() > 0 || refusals.when ? failure(history, worst, refusals)
                                                           : success(history, workloads, usages, worst, refusals);
        // The budget is for the whole run, which a limit that a fault imposed does not span.
        result.evidence = budget_json(worst.usage->periods.front().imposed ? usages.front() : *worst.usage);
        result.evidence["tightest"] = {{"limit", worst.usage->limit_name},
                                       {"at_s", offset_json(history, worst.tightest->at)},
                                       {"held", worst.tightest->used},
                                       {"usable", worst.usable()}};
        result.evidence["headroom"] = 1 - worst.share;
        result.evidence["workload"] = nullptr;
        result.evidence["safe_pool"] = nullptr;
        result.measures = {{"share of usable connections", worst.share, Measure::Unit::share, 0.05}};
        if (const auto* owner = largest_owner(*worst.usage))
            advise(result, *owner, safe_pool(usages, *owner->workload, headroom_));
        return result;
    }

    CheckResult failure(const History& history, const Pressure& worst, const Refusals& refusals) const {
        const auto demand = greatest_demand(*worst.usage);
        const Duration start = timeline(history).from;
        auto out = worst.exhausted;
        if (refusals.when) extend(out, *refusals.when);
        const Span when = out ? *out : *worst.short_of_headroom;
        auto result = ran_out(history, when, occasion(*worst.usage, when.from, start), refusals);
        if (!out) {
            result.cause = "headroom_lost";
            result.condition = database_ + " was short of connections";
            result.summary = fmt::format("{} had less than {} headroom from {}{}: {} of {} usable at the peak; {}.",
                                         database_, format_share(headroom_.fraction), moment(history, when.from),
                                         occasion(*worst.usage, when.from, start), worst.tightest->used, worst.usable(),
                                         refusals.words());
        }
        result.details.push_back(
            fmt::format("{}: {}.", demand.rolling ? "In the deploy" : "At the peak", demand.arithmetic()));
        if (const auto held = worst.usage->most(&ConnectionCount::terminating); held > 0) {
            result.details.push_back(fmt::format("Terminating pods held up to {}.", counted(held, "connection")));
        }
        if (worst.gravity() == 0) result.details.push_back("PostgreSQL said: " + refusals.message);
        return result;
    }

    CheckResult success(const History& history, const Workloads& workloads, const std::vector<LimitUsage>& usages,
                        const Pressure& worst, const Refusals& refusals) const {
        const auto& server = usages.front();
        const auto& peak = server.fullest();
        auto seen = fmt::format("{} peaked at {} of {} usable connections", database_, peak.used,
                                server.period_at(peak.at)->usable);
        if (worst.tightest != &peak) {
            seen += fmt::format(", and at {} of {} under a lower limit at {}", worst.tightest->used, worst.usable(),
                                moment(history, worst.tightest->at));
        }
        for (const auto& usage : usages) {
            const auto projected = demand_at_maximum(usage, workloads);
            if (!projected || projected->wanted() <= room_in(usage, *projected->period, headroom_)) continue;
            return {.cause = "maximum_untested",
                    .summary = fmt::format(
                        "{}, but the {} stayed below maximum replicas, where they would not keep {} headroom.", seen,
                        projected->rolling ? "deploy" : "run", format_share(headroom_.fraction)),
                    .fix = "Raise the load until the autoscaler reaches its maximum, or lower that maximum.",
                    .details = {fmt::format("At the maximum: {}.", projected->arithmetic())}};
        }
        return {.status = Status::pass,
                .summary = fmt::format("{} ({} free, {} required); {}", seen, format_share(1 - worst.share),
                                       format_share(headroom_.fraction), refusals.words())};
    }

    static void advise(CheckResult& result, const ConnectionOwner& owner, std::int64_t safe) {
        result.evidence["workload"] = owner.name;
        if (safe > 0) result.evidence["safe_pool"] = safe;
        if (safe >= owner.pool) return;
        if (result.status == Status::pass) {
            result.details.push_back(fmt::format(
                "A rollout of {} at maximum replicas whose old pods linger would not fit with its pool of {}{}.",
                owner.name, owner.pool, safe > 0 ? fmt::format("; {} would", safe) : ""));
            return;
        }
        result.fix =
            safe > 0
                ? fmt::format("Cut {}'s pool from {} to at most {}, or put PgBouncer in front.", owner.name, owner.pool,
                              safe)
                : fmt::format(
                      "No pool for {} is small enough: put PgBouncer in front, raise the limit, or cut other pools.",
                      owner.name);
        if (owner.busiest > 0) result.fix += fmt::format(" The busiest pod used {} at once.", owner.busiest);
    }

    std::string database_;
    Share headroom_{0.05};
};

}  // namespace

std::unique_ptr<Check> make_db_connections() {
    return std::make_unique<DbConnections>();
}

}  // namespace peakproof
