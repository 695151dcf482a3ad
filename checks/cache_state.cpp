#include <fmt/ranges.h>

#include "checks/verdict.hpp"
#include "model/history/observer_names.hpp"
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

    CheckResult judge(const Run& run) const override {
        return answering("Is state safe from eviction?", {observer(), observer_name::redis(name_)},
                         examine(run.history));
    }

private:
    std::string observer() const { return observer_name::keys(name_, pattern_); }

    CheckResult examine(const History& history) const {
        WatchedKeys keys;
        std::optional<Span> losing;
        for (const auto& tally : history.all<WatchedKeys>()) {
            if (tally.observer != observer()) continue;
            if (tally.lost > keys.lost) extend(losing, {tally.at - 1s, tally.at});
            keys = WatchedKeys(tally);
        }
        const auto states = states_at<RedisState>(history, history.end());
        if (keys.seen == 0 || !states.contains(name_))
            return {.cause = "no_keys_seen",
                    .summary = fmt::format("no key of {} matched {}.", name_, pattern_),
                    .fix = "See that the pattern is right, and that the load makes such keys."};
        const auto& server = *states.at(name_);
        CheckResult result{.status = Status::pass,
                           .summary = fmt::format("{} of {} matching {} were lost, under {}", format_count(keys.lost),
                                                  counted(keys.seen, "key"), pattern_, server.policy),
                           .evidence = {{"seen", keys.seen},
                                        {"lost", keys.lost},
                                        {"first_lost", to_json(keys.first_lost)},
                                        {"policy", server.policy}}};
        const bool evictable = server.limit > 0 && (server.policy.starts_with("allkeys") ||
                                                    (keys.expiring && server.policy.starts_with("volatile")));
        if (!losing && !evictable) return result;
        result.status = Status::fail;
        result.cause = losing ? "state_evicted" : "state_evictable";
        result.summary += losing ? fmt::format(": {}{}", fmt::join(keys.first_lost, ", "),
                                               keys.lost > std::ssize(keys.first_lost) ? " and more." : ".")
                                 : ", which will evict them once the server is full.";
        result.fix = "Keep state in a Redis of its own, under noeviction and with persistence, apart from the cache.";
        result.when = losing;
        result.condition = name_ + " could evict state";
        return result;
    }

    std::string name_;
    std::string pattern_;
};

}  // namespace

std::unique_ptr<Check> make_cache_state() {
    return std::make_unique<CacheState>();
}

}  // namespace peakproof
