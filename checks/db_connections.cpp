#include <fmt/ranges.h>

#include "checks/connection_growth.hpp"
#include "checks/database_words.hpp"
#include "checks/evidence/budget.hpp"
#include "checks/evidence/evidence.hpp"
#include "checks/fix_places.hpp"
#include "checks/outcome.hpp"
#include "checks/pool_advice.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

/// Sessions that nothing ties to a pod pass for the application's only if one role holds this many in its database.
/// A provider's agent, an exporter or someone's shell holds one or two.
constexpr std::int64_t fewest_untraced = 3;

std::string refusal_words(const Refusals& refusals) {
    if (!refusals.evidence) return "";
    const std::string noun = refusals.evidence == RefusalEvidence::canary ? "canary login" : "login";
    return fmt::format("; {} refused", refusals.count == 0 ? "no " + noun : counted(refusals.count, noun));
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
        const double share = ratio(count.used, std::max<std::int64_t>(1, period->usable)).value();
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

void show_budget(const std::string& database, const LimitUsage& usage, Figures& figures) {
    const auto demand = greatest_demand(usage);
    ConnectionBudget budget{database,
                            {},
                            usage.fullest().used,
                            usage.period_at(usage.fullest().at)->usable,
                            demand.wanted(),
                            demand.period->usable};
    for (const auto& owner : usage.owners) {
        auto& client = budget.clients.emplace_back(owner.name, owner.peak);
        const auto term = std::ranges::find(demand.terms, &owner, &Demand::Term::owner);
        if (term == demand.terms.end()) continue;
        client.pods = term->pods.total();
        client.pool = owner.pool;
    }
    figures.evidence["peak"] = budget.peak;
    figures.evidence["usable"] = budget.usable;
    figures.evidence["held_by_terminating"] = usage.most(&ConnectionCount::terminating);
    figures.evidence["wanted"] = budget.wanted;
    figures.evidence["usable_when_wanted"] = budget.usable_when_wanted;
    figures.evidence["clients"] = owners_json(usage, demand);
    figures.exhibit = std::move(budget);
}

class DbConnections : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("database", database_, "The database to judge.", "database");
        fields.optional("headroom", headroom_, "The share of usable connections that must stay free; 5% by default.");
        fields.demand(headroom_.fraction < 1, "headroom", "must be less than 100%");
    }

    std::string question() const override { return "Does the database have connections to spare?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto usages = evidence.connections(database_);
        const auto refusals = evidence.refusals(database_);
        figures.evidence = {{"database", database_},
                            {"refused_logins", refusals.evidence ? json::value(refusals.count) : json::value()},
                            {"refusal_evidence", to_json(refusals.evidence)}};
        if (refusals.count > 0) figures.evidence["refusal_message"] = refusals.message;
        // A session that has yet to name its role may be the canary's.
        const auto named = [](const ConnectionOwner& owner) { return owner.name != logging_in; };
        if (usages && std::ranges::any_of(usages->front().owners, named))
            return weigh(evidence, *usages, refusals, figures);
        if (refusals.when) return ran_out(evidence, *refusals.when, "", refusals);
        return unseen(evidence, "no session but peakproof's own");
    }

private:
    DatabaseWords words(const Evidence& evidence) const { return words_for(evidence.product_of(database_)); }

    Doubt unseen(const Evidence& evidence, std::string_view what) const {
        const auto said = words(evidence);
        return {
            "no_connections_seen", fmt::format("{} was seen on {}.", what, database_),
            fmt::format("See that the URL names the server and the database that the application uses, and that its "
                        "{} has {}, or give its sessions their workload's name as their {}.",
                        said.role, said.right_to_watch, said.session_name)};
    }

    Broken ran_out(const Evidence& evidence, Span when, const std::string& occasion, const Refusals& refusals) const {
        return {.cause = "connections_exhausted",
                .summary = fmt::format("the database {} ran out of connections at {}{}{}.", database_,
                                       evidence.moment(when.from), occasion, refusal_words(refusals)),
                .fixes = {{.advice =
                               fmt::format("Smaller pools, a higher limit, or {} in front.", words(evidence).pooler)}},
                .when = when,
                .condition = database_ + " was out of connections"};
    }

    Outcome weigh(Evidence& evidence, const std::vector<LimitUsage>& usages, const Refusals& refusals,
                  Figures& figures) const {
        std::vector<Pressure> pressures;
        pressures.reserve(usages.size());
        for (const auto& usage : usages) pressures.push_back(pressure_on(usage, headroom_));
        // The first limit to give way is the cause; later ones only found it so.
        const auto& worst = *std::ranges::max_element(pressures, {}, [](const Pressure& each) {
            return std::tuple(each.gravity(), each.exhausted ? -each.exhausted->from : Duration{}, each.share);
        });
        auto outcome = worst.gravity() > 0 || refusals.when ? failure(evidence, worst, refusals)
                                                            : success(evidence, usages, worst, refusals);
        // The budget is for the whole run, which a limit that a fault imposed does not span.
        show_budget(database_, worst.usage->periods.front().imposed ? usages.front() : *worst.usage, figures);
        figures.evidence["tightest"] = {{"limit", worst.usage->limit_name},
                                        {"at_s", evidence.offset_json(worst.tightest->at)},
                                        {"held", worst.tightest->used},
                                        {"usable", worst.usable()}};
        figures.evidence["headroom"] = 1 - worst.share;
        figures.evidence["workload"] = nullptr;
        figures.evidence["safe_pool"] = nullptr;
        figures.measures = {{"share of usable connections", worst.share, Measure::Unit::share, 0.05}};
        if (const auto* owner = largest_owner(*worst.usage)) {
            const auto safe = safe_pool(usages, *owner->workload, headroom_);
            figures.evidence["workload"] = owner->name;
            if (safe > 0) figures.evidence["safe_pool"] = safe;
            advise(outcome, evidence, usages, *owner, safe);
        } else if (auto* broken = std::get_if<Broken>(&outcome)) {
            advise_from_manifests(*broken, evidence, *worst.usage);
        }
        if (auto* broken = std::get_if<Broken>(&outcome); broken != nullptr && worst.usage->is_own()) {
            broken->fixes.insert(broken->fixes.begin(),
                                 {.advice = fmt::format("Raise {} from {}, as far as the server has room.",
                                                        worst.usage->limit_name, worst.usable())});
        }
        return outcome;
    }

    Outcome failure(const Evidence& evidence, const Pressure& worst, const Refusals& refusals) const {
        const auto demand = greatest_demand(*worst.usage);
        auto out = worst.exhausted;
        if (refusals.when) extend(out, *refusals.when);
        const Span when = out ? *out : *worst.short_of_headroom;
        auto changed = occasion_of_shortage(evidence, *worst.usage, when.from);
        if (worst.usage->is_own()) changed.insert(0, " under " + worst.usage->limit_name);
        auto broken = ran_out(evidence, when, changed, refusals);
        if (!out) {
            broken.cause = "headroom_lost";
            broken.condition = database_ + " was short of connections";
            broken.summary = fmt::format("{} had less than {} headroom from {}{}: {} of {} usable at the peak{}.",
                                         database_, format_share(headroom_.fraction), evidence.moment(when.from),
                                         changed, worst.tightest->used, worst.usable(), refusal_words(refusals));
        }
        broken.details.push_back(
            fmt::format("{}: {}.", demand.rolling ? "In the deploy" : "At the peak", demand.arithmetic()));
        for (const auto& [owner, pods] : demand.terms) {
            const auto pod = pools_of_a_pod(evidence, database_, owner->name, owner->pool);
            if (pod.basis == PodPools::Basis::settings && !pod.is_one_plain_pool()) {
                broken.details.push_back(
                    fmt::format("A pod of {} may open {} = {}.", owner->name, pod.arithmetic(), pod.total()));
            }
        }
        if (const auto held = worst.usage->most(&ConnectionCount::terminating); held > 0) {
            broken.details.push_back(fmt::format("Terminating pods held up to {}.", counted(held, "connection")));
        }
        if (worst.gravity() == 0)
            broken.details.push_back(fmt::format("{} said: {}", words(evidence).server, refusals.message));
        return broken;
    }

    void note_unknown_pools(Held& held, const Evidence& evidence) const {
        for (const auto& budget : evidence.stated_budgets()) {
            for (const auto& client : budget.workloads) {
                if (budget.database != database_ || client.pool) continue;
                held.not_shown.push_back(
                    {"pool_unknown",
                     fmt::format("whether {}'s pool would fit when full, as the manifests do not show its size",
                                 client.name)});
            }
        }
    }

    Outcome success(Evidence& evidence, const std::vector<LimitUsage>& usages, const Pressure& worst,
                    const Refusals& refusals) const {
        const auto& server = usages.front();
        std::int64_t traced = 0;
        std::int64_t untraced = 0;
        for (const auto& owner : server.owners) {
            if (owner.workload == nullptr && owner.in_our_database && owner.name != logging_in)
                untraced = std::max(untraced, owner.peak);
            if (owner.workload != nullptr && owner.name != evidence.scenario().databases.at(database_).server)
                traced = std::max(traced, owner.peak);
        }
        if (traced == 0 && untraced < fewest_untraced)
            return unseen(evidence, "no session that could be the application's");

        if (evidence.stood_idle(database_)) {
            return Doubt{"database_idle", fmt::format("no session on {} ran a statement under load.", database_),
                         "Send requests that use the database, in place of a probe's path."};
        }
        const auto& peak = server.fullest();
        if (const auto& throwaway = evidence.scenario().databases.at(database_).throwaway;
            throwaway && !throwaway->max_connections)
            return Doubt{"limit_unknown",
                         fmt::format("{} peaked at {}, and production's limit is unknown.", database_,
                                     counted(peak.used, "connection")),
                         fmt::format("State it as databases.{}.throwaway.max_connections, and run again.", database_)};
        auto seen = fmt::format("{} peaked at {} of {} usable connections", database_, peak.used,
                                server.period_at(peak.at)->usable);
        if (worst.tightest != &peak) {
            seen += fmt::format(", and at {} of {} under {} at {}", worst.tightest->used, worst.usable(),
                                worst.usage->is_own() ? worst.usage->limit_name : "a lower limit",
                                evidence.moment(worst.tightest->at));
        }
        for (const auto& usage : usages) {
            const auto projected = demand_at_maximum(usage, evidence.workloads());
            if (!projected || projected->wanted() <= room_in(usage, *projected->period, headroom_)) continue;
            return Doubt{
                "maximum_untested",
                fmt::format("{}, but the {} stayed below maximum replicas, where they would not keep {} headroom.",
                            seen, projected->rolling ? "deploy" : "run", format_share(headroom_.fraction)),
                "Raise the load until the autoscaler reaches its maximum, or lower that maximum.",
                {fmt::format("At the maximum: {}.", projected->arithmetic())}};
        }
        Held held{fmt::format("{} ({} free, {} required){}", seen, format_share(1 - worst.share),
                              format_share(headroom_.fraction), refusal_words(refusals)),
                  {traced > 0 ? traced : untraced, 1, "session", "that one client held at once"}};
        note_unknown_pools(held, evidence);
        if (!refusals.evidence)
            held.not_shown.push_back(
                {"refusals_unseen", evidence.product_of(database_) == DatabaseProduct::postgres
                                        ? "whether a login was refused, as there is no server log or canary"
                                        : "whether a login was refused, as there is no canary"});
        if (server.role_limits_hidden)
            held.not_shown.push_back(
                {"user_limits_unseen", "whether a user has a limit of its own, as the login may not read mysql.user"});
        if (traced == 0)
            held.not_shown.push_back(
                {"sessions_untraced", "whose the sessions were, as none could be traced to a workload"});
        return held;
    }

    void advise(Outcome& outcome, const Evidence& evidence, const std::vector<LimitUsage>& usages,
                const ConnectionOwner& owner, std::int64_t safe) const {
        if (auto* broken = std::get_if<Broken>(&outcome)) {
            if (auto fixes = pool_fixes(evidence, usages, owner); !fixes.empty()) broken->fixes = std::move(fixes);
            return;
        }
        if (safe >= owner.pool) return;
        if (auto* doubt = std::get_if<Doubt>(&outcome)) {
            doubt->fixes = pool_fixes(evidence, usages, owner);
            if (!doubt->fixes.empty()) doubt->remedy = placed_words(doubt->fixes, evidence);
            return;
        }
        const bool plain = pools_of_a_pod(evidence, database_, owner.name, owner.pool).is_one_plain_pool();
        std::get<Held>(outcome).not_shown.push_back(
            {"slow_rollout_would_not_fit",
             fmt::format("a rollout of {} at maximum replicas whose old pods linger, which would not fit with {}{}",
                         owner.name,
                         plain ? fmt::format("its pool of {}", owner.pool)
                               : fmt::format("{} in each pod", counted(owner.pool, "connection")),
                         safe > 0 ? fmt::format("; {}{} would", safe, plain ? "" : " in each pod") : "")});
    }

    // No session was traced, but pools that the manifests state too large need cutting whoever held them.
    void advise_from_manifests(Broken& broken, const Evidence& evidence, const LimitUsage& usage) const {
        const auto& period = *std::ranges::min_element(usage.periods, {}, &LimitPeriod::usable);
        const auto most = room_in(usage, period, headroom_);
        for (const auto& budget : evidence.stated_budgets()) {
            if (budget.database != database_ || budget.stated.value_or(0) <= most) continue;
            auto fixes =
                fit_pools(evidence, database_,
                          stated_rooms(budget, &PredictedBudget::Workload::terminating_pods, most, period.usable));
            if (!fixes.empty()) broken.fixes = std::move(fixes);
        }
    }

    // They must also hold for pools that this run did not fill, and for clients that it did not meet.
    std::vector<Fix> pool_fixes(const Evidence& evidence, const std::vector<LimitUsage>& usages,
                                const ConnectionOwner& largest) const {
        std::vector<Room> rooms;
        const auto& server = usages.front();
        for (const auto& owner : server.owners) {
            const auto rollouts = owner.name == largest.name ? Rollouts::together : Rollouts::in_turn;
            if (owner.workload != nullptr) rooms.append_range(rooms_for(usages, *owner.workload, headroom_, rollouts));
        }
        for (const auto& budget : evidence.stated_budgets()) {
            const auto usable = budget.usable.value_or(server.periods.front().usable);
            if (budget.database == database_)
                rooms.append_range(stated_rooms(budget, &PredictedBudget::Workload::surge_pods, usable, usable));
        }
        auto fixes = fit_pools(evidence, database_, rooms);
        const auto is_of_largest = [&](const Fix& fix) { return !fix.object || fix.object->name == largest.name; };
        if (!fixes.empty() && largest.busiest > 0 && std::ranges::all_of(fixes, is_of_largest))
            fixes.back().advice += fmt::format(" The busiest pod used {} at once.", largest.busiest);
        return fixes;
    }

    std::string database_;
    Share headroom_ = usual_headroom;
};

}  // namespace

std::unique_ptr<Check> make_db_connections() {
    return std::make_unique<DbConnections>();
}

}  // namespace peakproof
