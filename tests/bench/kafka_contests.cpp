#include <fmt/format.h>

#include "kind-cluster/images/kafka_jars.hpp"
#include "support/text.hpp"
#include "tests/bench/contest.hpp"
#include "tests/fixtures/kafka_broker.hpp"

namespace peakproof::bench {
namespace {

// Unpaced producers write gigabytes.
constexpr auto keep_little = R"(
log.retention.bytes=100000000
log.segment.bytes=100000000
log.retention.check.interval.ms=1000
log.initial.task.delay.ms=0
log.segment.delete.delay.ms=0
)";

}  // namespace

void kafka_contest(const std::string& name, const Settings& settings) {
    const auto bytes = name.substr(name.find('-') + 1);
    const auto tools = maven_jars(read_file(PEAKPROOF_SOURCE_DIR "/tests/bench/kafka-tools-pom.xml"));
    const fixtures::KafkaBroker broker({{"bench", 1}}, keep_little);

    // ProducerPerformance takes a count and no duration. It gets as many as peakproof sent in 20 s,
    // and librdkafka's batch size, since its own 16 KiB would hold it back.
    double count = 0;
    const auto ours = [&] {
        auto measurement = measure_peakproof(
            fmt::format("produce bench --brokers {} --bytes {} --rate max --duration 20s", broker.brokers(), bytes));
        count = measurement.done;
        return measurement;
    };
    const auto java = [&] {
        std::vector<std::string> command{"java", "-Xmx512m", "-cp",
                                         fmt::format("{}/*:{}/*", kafka_jars().string(), tools.string())};
        command.append_range(
            split(fmt::format(
                      "org.apache.kafka.tools.ProducerPerformance --topic bench --num-records {:.0f} --record-size {} "
                      "--throughput -1 --producer-props acks=all enable.idempotence=false batch.size=1000000 "
                      "bootstrap.servers={}",
                      count, bytes, broker.brokers()),
                  ' '));
        const auto began = Clock::now();
        return measure(command, [&](const std::string& output, Measurement& measurement) {
            measurement.done = number_before(output, " records sent");
            measurement.remark = "in " + format_duration(since(began));
        });
    };
    hold_contest(fmt::format("Kafka, {} bytes, acks=all", bytes), settings.rounds,
                 {{"peakproof", ours}, {"ProducerPerformance", java}});
}

}  // namespace peakproof::bench
