#include <csignal>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "clients/kafka_client.hpp"
#include "support/process.hpp"
#include "support/releaser.hpp"
#include "tests/fixtures/kafka_broker.hpp"
#include "tests/integration/generators/rig.hpp"
#include "tests/unit/generators/reading.hpp"

using namespace peakproof;
using namespace peakproof::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

struct Record {
    int partition;
    std::string key, value, header;
};

/// What is committed in the topic.
std::vector<Record> read_topic(const kafka::Settings& settings, const std::string& name, int partitions) {
    const auto client = kafka::make_client(RD_KAFKA_CONSUMER, settings,
                                           {{"enable.partition.eof", "true"}, {"fetch.wait.max.ms", "10"}});
    const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
        rd_kafka_topic_new(client.get(), name.c_str(), nullptr));
    const auto text = [](const void* bytes, std::size_t length) {
        return length > 0 ? std::string(static_cast<const char*>(bytes), length) : "";
    };
    std::vector<Record> records;
    for (int partition = 0; partition < partitions; ++partition) {
        rd_kafka_consume_start(topic.get(), partition, RD_KAFKA_OFFSET_BEGINNING);
        while (const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message{
            rd_kafka_consume(topic.get(), partition, 10'000)}) {
            if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) break;
            rd_kafka_headers_t* headers = nullptr;
            const void* header = nullptr;
            std::size_t length = 0;
            if (rd_kafka_message_headers(message.get(), &headers) == RD_KAFKA_RESP_ERR_NO_ERROR)
                rd_kafka_header_get_last(headers, "n", &header, &length);
            records.push_back({partition, text(message->key, message->key_len), text(message->payload, message->len),
                               text(header, length)});
        }
        rd_kafka_consume_stop(topic.get(), partition);
    }
    return records;
}

}  // namespace

// One case, because a broker takes seconds to start.
TEST_CASE("the Kafka generator accounts for every message") {
    const fixtures::KafkaBroker broker({{"orders", 10}, {"sized", 1}, {"batched", 1}, {"packed", 1}, {"scratch", 1}});
    const kafka::Settings settings{broker.brokers()};
    const auto run = [&](const std::string& load, std::string_view plan, const LoadContext& context = {}) {
        return run_kafka(read_settings<KafkaLoad>(load), settings, plan, context);
    };

    INFO("rates, bursts, templates, compression and back-pressure");
    const auto results =
        run(R"({topic: orders, key: "{{data.key}}", value: "order {{n}}", headers: {n: "{{n}}"}, compression: zstd,
                                 data: "key\n21\nfoobar\nabc", properties: {queue.buffering.max.messages: 200}})",
            "{rate: {hold: 200, for: 500ms}, bursts: {at: 100ms, messages: 2000}}");
    CHECK((results.scheduled == 2100 && results.sent == 2100 && results.ok == 2100));
    std::set<std::string> numbers;
    std::set<std::pair<std::string, int>> places;
    for (const auto& record : read_topic(settings, "orders", 10)) {
        if (record.value == "order " + record.header) numbers.insert(record.header);
        places.emplace(record.key, record.partition);
    }
    CHECK(numbers.size() == 2100);
    // Java's murmur2 gives these keys -973932308, -790332482 and 479470107.
    CHECK(places == std::set<std::pair<std::string, int>>{{"21", 0}, {"foobar", 6}, {"abc", 7}});

    INFO("the command, sizes and transactions");
    const std::string program = PEAKPROOF_PROGRAM_DIR "/peakproof";
    const auto printed = run_program({{program, "produce", "sized", "--brokers", broker.brokers(), "--rate", "200",
                                       "--duration", "500ms", "--bytes", "300", "--commit-every", "100ms", "--json"}});
    CHECK(integer_at(json::parse(printed.output), "/ok") == 100);
    const auto sized = read_topic(settings, "sized", 1);
    CHECK((sized.size() == 100 && sized.back().value.size() == 300 && sized[0].value != sized[1].value));

    INFO("templates in batches, through a queue that is short of bytes");
    CHECK(
        run(R"({topic: batched, key: "{{n}}", value: "{{n}}", bytes: 100, properties: {queue.buffering.max.kbytes: 20}})",
            "bursts: {at: 0s, messages: 1000}")
            .ok == 1000);
    numbers.clear();
    for (const auto& record : read_topic(settings, "batched", 1)) {
        if (record.value.starts_with(record.key + ' ')) numbers.insert(record.key);
    }
    CHECK(numbers.size() == 1000);

    INFO("each codec and level of acknowledgement, and idempotence");
    for (const auto* options :
         {"compression: gzip, acks: leader", "compression: snappy, idempotent: true", "compression: lz4, acks: none"}) {
        CHECK(run(std::string("{topic: packed, ") + options + "}", "bursts: {at: 0s, messages: 50}").ok == 50);
    }

    INFO("refusals");
    const auto missing = run_program({{program, "produce", "missing", "--brokers", broker.brokers(), "--rate", "30",
                                       "--duration", "100ms", "--timeout", "2s", "--json"}});
    CAPTURE(missing.output);
    CHECK((missing.exit_code == 2 && integer_at(json::parse(missing.output), "/failed") == 3));
    for (const std::string headers : {"{}", "{a: b}"}) {
        // librdkafka itself refuses these, and the room that each took in the queue must come back.
        CHECK(run("{topic: scratch, bytes: 5000, headers: " + headers +
                      ", properties: {message.max.bytes: 2000, queue.buffering.max.messages: 2}}",
                  "bursts: {at: 0s, messages: 5}")
                  .errors == Errors{{"msg_size_too_large", 5}});
    }
    CHECK(run("{topic: scratch, bytes: 2000000}", "bursts: {at: 0s, messages: 1}").errors ==
          Errors{{"msg_size_too_large", 1}});
    CHECK_THROWS_AS(run("{topic: scratch, properties: {no.such: 1}}", "bursts: {at: 0s, messages: 1}"), BadInput);

    CHECK(read_topic(settings, "packed", 1).size() == 150);

    INFO("a broker that freezes");
    const auto frozen =
        run("{topic: scratch, timeout: 1s, properties: {queue.buffering.max.messages: 50}}",
            "rate: {hold: 200, for: 2s}", {.on_window = [&](const LoadWindow&) { broker.signal(SIGSTOP); }});
    CAPTURE(frozen.errors);
    CHECK((frozen.scheduled == 400 && frozen.ok >= 200 && frozen.errors.contains("timeout_maybe_written")));
    CHECK(frozen.lateness.percentile(99) < frozen.latency.max() / 2);
    CHECK_THROWS_WITH(run("{topic: scratch, timeout: 1s}", "bursts: {at: 0s, messages: 1}"),
                      ContainsSubstring("cannot reach Kafka"));
}
