#include <fmt/format.h>

#include "checks/facts/timeline.hpp"
#include "checks/verdict.hpp"
#include "model/history/observer_names.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

using State = Timed<RedisState>;

std::string format_memory(std::int64_t bytes) {
    return fmt::format("{:.1f} MiB", ratio(bytes, mebibyte));
}

/// From the last state before the load.
std::vector<const State*> states_of(const History& history, const std::string& name) {
    const Span whole = timeline(history);
    std::vector<const State*> states;
    for (const auto& state : history.all<RedisState>()) {
        if (state.name != name || state.at > whole.to) continue;
        if (state.at <= whole.from) states.clear();
        states.push_back(&state);
    }
    return states;
}

/// By how much a counter rose, and when. A restart sets it back to zero.
struct Rise {
    std::int64_t count = 0;
    std::optional<Span> when;
};

Rise rise_of(const std::vector<const State*>& states, std::int64_t RedisState::* counter) {
    Rise rise;
    for (std::size_t index = 1; index < states.size(); ++index) {
        const auto before = states[index - 1]->*counter;
        const auto now = states[index]->*counter;
        if (now == before || now == 0) continue;
        rise.count += now > before ? now - before : now;
        extend(rise.when, {states[index]->at, states[index]->at});
    }
    return rise;
}

class RedisMemory : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("redis", name_, "The server's name in the scenario.", "redis");
        fields.optional("headroom", headroom_, "The share of maxmemory to keep free under noeviction. Default: 10%.");
        fields.optional("evictions", evictions_, "The most keys that may be evicted. Default: any number.");
    }

    CheckResult judge(const Run& run) const override {
        const auto states = states_of(run.history, name_);
        auto result = states.empty() ? CheckResult{.cause = "observer_blind",
                                                   .summary = name_ + " was never seen.",
                                                   .fix = "See that its URL is right, and that the login may run INFO."}
                                     : weigh(states);
        result.question = "Does Redis have room for the peak?";
        result.observers = {observer_name::redis(name_)};
        return result;
    }

private:
    CheckResult weigh(const std::vector<const State*>& states) const {
        const auto& peak = **std::ranges::max_element(states, {}, &RedisState::used);
        const auto evicted = rise_of(states, &RedisState::evicted);
        const auto measured = fmt::format(
            "peaked at {} {}, with {}", format_memory(peak.used),
            peak.limit > 0 ? fmt::format("of {} under {}", format_memory(peak.limit), peak.policy) : "and has no limit",
            counted(evicted.count, "eviction"));
        auto result = refusals(states)
                          .or_else([&] { return shortage(states, evicted); })
                          .or_else([&] { return unused(states); })
                          .value_or(CheckResult{.status = Status::pass, .summary = measured});
        if (result.status != Status::pass) result.details.push_back(fmt::format("Memory {}.", measured));
        result.evidence = {{"peak_bytes", peak.used},
                           {"limit_bytes", peak.limit},
                           {"policy", peak.policy},
                           {"evicted", evicted.count}};
        if (peak.limit > 0)
            result.measures = {{"peak memory", ratio(peak.used, peak.limit), Measure::Unit::share, 0.05}};
        return result;
    }

    CheckResult failure(std::string cause, const std::string& what, std::string fix, std::optional<Span> when) const {
        return {.status = Status::fail,
                .cause = std::move(cause),
                .summary = fmt::format("{} {}.", name_, what),
                .fix = std::move(fix),
                .when = when,
                .condition = name_ + " was short of room"};
    }

    std::optional<CheckResult> refusals(const std::vector<const State*>& states) const {
        if (const auto [count, when] = rise_of(states, &RedisState::refused_writes); count > 0)
            return failure("writes_refused", "was full, and refused " + counted(count, "write"),
                           "Raise maxmemory, give keys a TTL, or choose an allkeys policy if it is a cache.", when);
        if (const auto [count, when] = rise_of(states, &RedisState::rejected_connections); count > 0)
            return failure("connections_rejected", "rejected " + counted(count, "connection"),
                           "Raise maxclients, or make each pod's pool smaller.", when);
        return std::nullopt;
    }

    std::optional<CheckResult> shortage(const std::vector<const State*>& states, const Rise& evicted) const {
        const auto at_rest = states.front()->used;
        for (const auto* state : states) {
            const Span when{state->at, states.back()->at};
            if (state->limit == 0 && state->used - at_rest > std::max(mebibyte, at_rest / 10))
                return failure("no_memory_limit",
                               fmt::format("has no maxmemory, and grew from {}", format_memory(at_rest)),
                               "Set maxmemory below the container's limit, and a policy.", when);
            if (state->policy == "noeviction" && ratio(state->used, state->limit) > 1 - headroom_.fraction)
                return failure("headroom_lost",
                               fmt::format("cannot evict, and had less than {} of its memory free",
                                           format_share(headroom_.fraction)),
                               "Raise maxmemory, or give keys a shorter TTL.", when);
        }
        if (!evictions_ || evicted.count <= *evictions_) return std::nullopt;
        return failure("evictions_above_limit",
                       fmt::format("evicted {} (limit {})", counted(evicted.count, "key"), format_count(*evictions_)),
                       "Raise maxmemory, or store less.", evicted.when);
    }

    std::optional<CheckResult> unused(const std::vector<const State*>& states) const {
        const auto in_use = [&](const State* state) {
            return state->clients > 1 || state->used - states.front()->used > mebibyte / 4;
        };
        if (std::ranges::any_of(states, in_use)) return std::nullopt;
        return CheckResult{
            .cause = "redis_unused",
            .summary = fmt::format("no client but peakproof was seen on {}, and its memory did not grow.", name_),
            .fix = "See that the application uses this server, and that the load makes it do so."};
    }

    std::string name_;
    Share headroom_{0.1};
    std::optional<std::int64_t> evictions_;
};

}  // namespace

std::unique_ptr<Check> make_redis_memory() {
    return std::make_unique<RedisMemory>();
}

}  // namespace peakproof
