#include <fmt/format.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
/// Clients' buffers alone move an idle server's memory by less than each of these.
constexpr std::int64_t least_growth_in_use = mebibyte / 4;
constexpr std::int64_t least_growth_unbounded = mebibyte;
constexpr std::int64_t growth_part_unbounded = 10;  ///< A large server must also grow by a tenth.

using State = Timed<RedisState>;

std::string format_memory(std::int64_t bytes) {
    return fmt::format("{:.1f} MiB", ratio(bytes, mebibyte).value());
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

    std::string question() const override { return "Does Redis have room for the peak?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        auto read = evidence.redis(name_);
        if (!read) return read.error();
        auto& states = *read;
        // From the last state before the load.
        const auto in_the_run = std::ranges::upper_bound(states, evidence.timeline().from, {}, &State::at);
        if (in_the_run != states.begin()) states.erase(states.begin(), std::prev(in_the_run));
        const auto& peak = **std::ranges::max_element(states, {}, &RedisState::used);
        const auto evicted = rise_of(states, &RedisState::evicted);
        const auto measured = fmt::format(
            "peaked at {} {}, with {}", format_memory(peak.used),
            peak.limit > 0 ? fmt::format("of {} under {}", format_memory(peak.limit), peak.policy) : "and has no limit",
            counted(evicted.count, "eviction"));
        figures.evidence = {{"peak_bytes", peak.used},
                            {"limit_bytes", peak.limit},
                            {"policy", peak.policy},
                            {"evicted", evicted.count}};
        if (const auto share = ratio(peak.used, peak.limit))
            figures.measures = {{"peak memory", *share, Measure::Unit::share, 0.05}};
        const auto in_use = std::ranges::count_if(states, [&](const State* state) {
            return state->clients > 1 || state->used - states.front()->used > least_growth_in_use;
        });
        auto problem = refusals(states).or_else([&] { return shortage(states, evicted); });
        if (!problem && in_use > 0) return Held{measured, {in_use, 1, "sample", "that showed it in use"}};
        if (!problem)
            problem = Doubt{"redis_unused",
                            fmt::format("no client but peakproof was seen on {}, and its memory did not grow.", name_),
                            "See that the application uses this server, and that the load makes it do so."};
        problem->details().push_back(fmt::format("Memory {}.", measured));
        return *problem;
    }

private:
    Broken failure(std::string cause, const std::string& what, Setting setting, std::string advice,
                   std::optional<Span> when) const {
        return {.cause = std::move(cause),
                .summary = fmt::format("{} {}.", name_, what),
                .fixes = {{.object = ObjectRef::redis(name_), .setting = setting, .advice = std::move(advice)}},
                .when = when,
                .condition = name_ + " was short of room"};
    }

    std::optional<Outcome> refusals(const std::vector<const State*>& states) const {
        if (const auto [count, when] = rise_of(states, &RedisState::refused_writes); count > 0)
            return failure("writes_refused", "was full, and refused " + counted(count, "write"), Setting::maxmemory,
                           "Raise maxmemory, give keys a TTL, or choose an allkeys policy if it is a cache.", when);
        if (const auto [count, when] = rise_of(states, &RedisState::rejected_connections); count > 0)
            return failure("connections_rejected", "rejected " + counted(count, "connection"), Setting::maxclients,
                           "Raise maxclients, or make each pod's pool smaller.", when);
        return std::nullopt;
    }

    std::optional<Outcome> shortage(const std::vector<const State*>& states, const Rise& evicted) const {
        const auto at_rest = states.front()->used;
        for (const auto* state : states) {
            const Span when{state->at, states.back()->at};
            if (state->limit == 0 &&
                state->used - at_rest > std::max(least_growth_unbounded, at_rest / growth_part_unbounded))
                return failure("no_memory_limit",
                               fmt::format("has no maxmemory, and grew from {}", format_memory(at_rest)),
                               Setting::maxmemory, "Set maxmemory below the container's limit, and a policy.", when);
            if (state->policy == "noeviction" && ratio(state->used, state->limit).value_or(0) > 1 - headroom_.fraction)
                return failure("headroom_lost",
                               fmt::format("cannot evict, and had less than {} of its memory free",
                                           format_share(headroom_.fraction)),
                               Setting::maxmemory, "Raise maxmemory, or give keys a shorter TTL.", when);
        }
        if (!evictions_ || evicted.count <= *evictions_) return std::nullopt;
        return failure("evictions_above_limit",
                       fmt::format("evicted {} (limit {})", counted(evicted.count, "key"), format_count(*evictions_)),
                       Setting::maxmemory, "Raise maxmemory, or store less.", evicted.when);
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
