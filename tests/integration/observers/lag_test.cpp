#include <csignal>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "clients/lag_reader.hpp"
#include "support/process.hpp"
#include "support/waiting.hpp"
#include "tests/fixtures/kafka_broker.hpp"
#include "tests/fixtures/kafka_traffic.hpp"
#include "tests/integration/observers/watched.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;
using fixtures::commit_offsets;

namespace {

ProgramResult lag_command(const std::string& brokers, const std::string& topic) {
    return run_program({{"peakproof", "lag", "--brokers", brokers, "--group", "workers", "--topic", topic, "--json"}});
}

/// Records are stamped whole hours back, so the test's own length does not show.
std::int64_t hours_of(const kafka::PartitionLag& lag) {
    return std::chrono::floor<std::chrono::hours>(lag.oldest_age.value()).count();
}

void check_plain_topic(const std::string& brokers) {
    Scenario scenario;
    scenario.kafka = {brokers, {{"enable.auto.commit", "true"}, {"group.id", "other"}}};
    scenario.needs.lags = {{"workers", "orders"}};
    Watched watched(scenario, "lag/workers/orders");
    const auto look = [&] {
        watched.sample();
        return watched.all<LagSample>().back().partitions;
    };
    fixtures::Producer producer(brokers, "orders");
    producer.send(0, 10, 3h);
    producer.send(0, 5000, 2h);
    producer.send(1, 4, -1h);

    // A group that has never committed has an unknown lag, not none; and looking commits nothing.
    CHECK(hours_of(look()[0]) == 3);
    CHECK(look()[0].committed == std::nullopt);
    CHECK(kafka::total_lag(look()).messages == std::nullopt);
    const auto unknown = lag_command(brokers, "orders");
    CHECK(unknown.exit_code == 2);
    CHECK(json::parse(unknown.output).at("messages").is_null());

    commit_offsets(brokers, "workers", "orders", {{0, 9}, {1, 1}});
    CHECK(hours_of(look()[0]) == 3);
    commit_offsets(brokers, "workers", "orders", {{0, 10}});
    CHECK(hours_of(look()[0]) == 2);
    CHECK(kafka::total_lag(look()).messages == 5003);
    CHECK(integer_at(json::parse(lag_command(brokers, "orders").output), "/messages") == 5003);
    // A producer's clock that runs ahead does not hide the wait.
    const auto first_age = look()[1].oldest_age.value();
    CHECK(look()[1].oldest_age > std::max(first_age, Duration(0)));

    commit_offsets(brokers, "workers", "orders", {{0, 5010}, {1, 4}});
    CHECK(kafka::total_lag(look()).oldest_age == 0s);
    const auto recorded = watched.all<LagSample>().size();
    CHECK(kafka::total_lag(look()).messages == 0);
    CHECK(watched.all<LagSample>().size() == recorded);
}

void check_transactions(const std::string& brokers) {
    kafka::LagReader reader({brokers}, {.group = "workers", .topic = "payments", .timeout = 30s});
    const auto becomes = [&](std::int64_t messages) {
        return wait_for([&] { return kafka::total_lag(reader.read()).messages == messages; }, 30s);
    };
    fixtures::Producer producer(brokers, "payments", "till");
    commit_offsets(brokers, "workers", "payments", {{0, 0}});
    producer.begin();
    producer.send(0, 3, 5h);
    CHECK(becomes(3));  // Though the last stable offset is still 0.
    CHECK(hours_of(reader.read()[0]) == 5);
    producer.commit();
    CHECK(becomes(4));
    commit_offsets(brokers, "workers", "payments", {{0, 3}});
    CHECK(becomes(0));  // Only the marker is left.

    producer.begin();
    producer.send(0, 2, 4h);
    CHECK(hours_of(reader.read()[0]) == 4);
    producer.abort();
    CHECK(becomes(0));
    producer.begin();
    producer.send(0, 1, 1h);
    producer.commit();
    CHECK(becomes(6));
    CHECK(hours_of(reader.read()[0]) == 1);
}

}  // namespace

TEST_CASE("lag is read from a real broker in messages and in true seconds, or is unknown") {
    const fixtures::KafkaBroker broker({{"orders", 3}, {"payments", 1}});
    check_plain_topic(broker.brokers());
    check_transactions(broker.brokers());
    CHECK_THAT(lag_command(broker.brokers(), "absent").errors, ContainsSubstring("Unknown topic"));

    kafka::LagReader reader({broker.brokers()}, {.group = "workers", .topic = "orders", .timeout = 500ms});
    broker.signal(SIGSTOP);
    CHECK_THROWS_WITH(reader.read(), ContainsSubstring("cannot read"));
    broker.signal(SIGCONT);
}
