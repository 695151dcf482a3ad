#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/unit/checks/expect.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string numbered = R"(
kafka: {brokers: "kafka:9092"}
load:
  orders: {kafka: {topic: orders, key: "{{ message_id }}"}, bursts: [{at: 10s, messages: 1000, over: 10s}]}
)";
const std::string output = "output/orders/topic/shipped";

Story shipping(const std::string& settings = "", const std::string& more = "") {
    Story story("{nothing_lost: {load: orders, group: workers, topic: shipped, within: 10s" + settings + "}}",
                numbered + more);
    story.watched[output] = story.watched.at("lag/workers/orders");
    return story;
}

Reconciled tally(std::int64_t missing = 0, Duration read_at = 35s, std::int64_t acknowledged = 1000) {
    Reconciled tally{.output = SourceId::output("orders", ObjectRef::kafka(), "shipped"),
                     .load_ended = Story::origin + 20s,
                     .read_at = Story::origin + read_at,
                     .acknowledged = acknowledged,
                     .missing = missing};
    tally.delay.record(2s, acknowledged - missing);
    if (missing > 0) {
        tally.missing_ids = {3000000000000007};
        tally.first_missing_due = tally.last_missing_due = Story::origin + 12s;
    }
    return tally;
}

Story told(Story story, const std::vector<Reconciled>& tallies, std::int64_t commits_a_second = 100) {
    story.consume(commits_a_second);
    for (const auto& each : tallies) story.add(each.read_at - Story::origin, each);
    return story;
}

void expect_of(Story story, Status status, const std::string& cause = "", const std::string& words = "") {
    expect(story, status, cause, words);
}

Story cache(const RedisState& rest, const std::vector<RedisState>& later, const std::string& settings = "") {
    Story story("{redis_memory: {redis: cache" + settings + "}}", "redis: {cache: {throwaway: {}}}");
    story.watched["redis/cache"] = story.watched.at("postgres/orders");
    story.add(-2s, rest);
    for (Duration at = 10s; const auto& state : later) story.add(at += 1s, state);
    return story;
}

RedisState holding(std::int64_t used, std::int64_t limit, const std::string& policy = "noeviction",
                   std::int64_t evicted = 0) {
    return {
        .name = "cache", .used = used << 20, .limit = limit << 20, .policy = policy, .evicted = evicted, .clients = 2};
}

}  // namespace

TEST_CASE("nothing_lost counts what was lost, duplicated or late") {
    expect_of(told(shipping(), {tally(40, 21s), tally()}), Status::pass, "", "1,000 of 1,000 messages found");
    expect_of(told(shipping(), {tally(7)}), Status::fail, "messages_lost", "7 of 1,000 messages never reached");
    expect_of(told(shipping(), {tally(7)}), Status::fail, "messages_lost",
              "from 0:12 to 0:12. Look for these ids: 3000000000000007");
    expect_of(told(shipping(", p99: 3s"), {tally()}), Status::pass);
    expect_of(told(shipping(", p99: 1s"), {tally()}), Status::fail, "delay_above_limit");

    auto twice = tally();
    twice.duplicates = 11;
    twice.perhaps = 3;
    expect_of(told(shipping(", duplicates: 1%"), {twice}), Status::fail, "messages_duplicated", "11 duplicates");
    expect_of(told(shipping(", duplicates: 2%"), {twice}), Status::pass, "", "3 more that went unacknowledged");

    auto second = tally(2, 35s, 400);
    second.agent = 1;
    expect_of(told(shipping("", "agents: 2"), {tally(1, 35s, 600), second}), Status::fail, "messages_lost",
              "3 of 1,000");
}

TEST_CASE("nothing_lost says which evidence it lacks") {
    const auto unknown = Status::inconclusive;
    expect_of(told(shipping(), {}), unknown, "output_unread");
    expect_of(told(shipping("", "agents: 2"), {tally()}), unknown, "output_unread");
    expect_of(told(shipping(), {tally(1000)}), unknown, "nothing_found");
    expect_of(told(shipping(), {tally(0, 35s, 999)}), unknown, "no_messages");
    expect_of(told(shipping(), {tally(500)}, 5), unknown, "backlog_not_drained");
    expect_of(told(shipping(), {tally(7, 29s)}), unknown, "read_too_early");
    expect_of(told(shipping(), {tally(0, 21s)}), unknown, "read_too_early");

    auto untimed = tally();
    untimed.delay = {};
    expect_of(told(shipping(", p99: 3s"), {untimed}), unknown, "delay_unknown");
    auto blind = told(shipping(), {tally()});
    blind.watched[output].from = 20s;
    expect(blind, unknown, "observer_blind");

    CHECK_THROWS_WITH(Story("{nothing_lost: {load: orders, group: workers, topic: shipped}}", kafka_keys),
                      ContainsSubstring("{{message_id}}"));
    CHECK_THROWS_WITH(Story("{nothing_lost: {load: orders, group: workers, topic: orders}}", numbered),
                      ContainsSubstring("the load's own"));
}

TEST_CASE("redis_memory fails on headroom, growth, evictions and refusals") {
    expect_of(cache(holding(1, 100), {holding(89, 100)}), Status::pass, "", "89.0 MiB of 100.0 MiB");
    expect_of(cache(holding(1, 100), {holding(91, 100), holding(5, 100)}), Status::fail, "headroom_lost");
    expect_of(cache(holding(20, 0), {holding(21, 0)}), Status::pass);
    expect_of(cache(holding(20, 0), {holding(23, 0)}), Status::fail, "no_memory_limit");

    const auto full = [](std::int64_t evicted) { return holding(100, 100, "allkeys-lru", evicted); };
    expect_of(cache(full(900), {full(950)}, ", evictions: 50"), Status::pass);
    expect_of(cache(full(900), {full(950), full(1)}, ", evictions: 50"), Status::fail, "evictions_above_limit",
              "51 keys");

    auto state = holding(1, 100);
    state.rejected_connections = 1;
    expect_of(cache(holding(1, 100), {state}), Status::fail, "connections_rejected");
    state.refused_writes = 4;
    expect_of(cache(holding(1, 100), {state}), Status::fail, "writes_refused", "4 writes");
    state.clients = 1;
    expect_of(cache(state, {}), Status::inconclusive, "redis_unused");
    expect_of(cache({.name = "other"}, {}), Status::inconclusive, "observer_blind");
}
