#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class CacheState : public Check {
public:
    void describe(Fields& fields) override {
        fields.required("redis", name_, "A server whose login may run SCAN and PTTL.", "redis");
        fields.required("keys", pattern_, "The keys that must never be evicted, as a pattern such as cart:*.");
    }

    void declare(const Scenario& /*scenario*/, Needs& needs) const override {
        needs.watched_keys.insert({name_, pattern_});
    }

    std::string question() const override { return "Is state safe from eviction?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        const auto tallies = evidence.keys(name_, pattern_);
        const auto states = evidence.redis(name_);
        if (!tallies || tallies->back()->seen == 0)
            return Doubt{"no_keys_seen", fmt::format("no key of {} matched {}.", name_, pattern_),
                         "See that the pattern is right, and that the load makes such keys."};
        if (!states) return states.error();
        std::optional<Span> losing;
        for (std::int64_t lost = 0; const auto* tally : *tallies) {
            if (tally->lost > std::exchange(lost, tally->lost)) extend(losing, {tally->at - 1s, tally->at});
        }
        const auto& keys = *tallies->back();
        const auto& server = *states->back();
        figures.evidence = {{"seen", keys.seen},
                            {"lost", keys.lost},
                            {"first_lost", to_json(keys.first_lost)},
                            {"policy", server.policy}};
        const auto summary = fmt::format("{} of {} matching {} were lost, under {}", format_count(keys.lost),
                                         counted(keys.seen, "key"), pattern_, server.policy);
        const bool evictable = server.limit > 0 && (server.policy.starts_with("allkeys") ||
                                                    (keys.expiring && server.policy.starts_with("volatile")));
        if (!losing && !evictable) return Held{summary, {keys.seen, 1, "key", "watched"}};
        Fix fix{.advice =
                    "Keep state in a Redis of its own, under noeviction and with persistence, apart from the cache."};
        if (server.policy != "noeviction") {
            fix = {ObjectRef::redis(name_), Setting::maxmemory_policy, server.policy, std::string("noeviction")};
            fix.advice = "Give it persistence, and keep the cache in another Redis.";
        }
        return Broken{
            .cause = losing ? "state_evicted" : "state_evictable",
            .summary = summary + (losing ? fmt::format(": {}{}", fmt::join(keys.first_lost, ", "),
                                                       keys.lost > std::ssize(keys.first_lost) ? " and more." : ".")
                                         : ", which will evict them once the server is full."),
            .fixes = {fix},
            .when = losing,
            .condition = name_ + " could evict state"};
    }

private:
    std::string name_;
    std::string pattern_;
};

}  // namespace

std::unique_ptr<Check> make_cache_state() {
    return std::make_unique<CacheState>();
}

}  // namespace peakproof
