#include "generators/generator.hpp"
#include "harness/cli/lone_load.hpp"
#include "model/load/kafka_load.hpp"

namespace peakproof::cli {

Action produce_command(CLI::App& command) {
    const auto lone = std::make_shared<LoneLoad>(command, "kafka", "message");
    const auto settings = std::make_shared<kafka::Settings>();
    command.add_option("--brokers", settings->brokers, "Bootstrap servers, as host:port[,host:port].")->required();
    lone->text_option("topic,--topic", "/topic", "The topic to write to.");
    lone->text_option("--bytes", "/bytes", "The size of each value; 100 by default.");
    lone->text_option("--key", "/key", "A template for keys, such as 'user-{{skewed 1000}}'.");
    lone->text_option("--value", "/value", "A template for values, in place of random letters.");
    lone->map_option("-H,--header", "headers", ':', "A template for a header, as 'name: value'.");
    lone->file_option("--data", "/data", "CSV or JSON Lines, for {{data.COLUMN}}.");
    lone->text_option("--timeout", "/timeout", "How long a message may wait for delivery; 30s by default.");
    lone->text_option("--acks", "/acks", "all (the default), leader or none.");
    lone->text_option("--compression", "/compression", "none (the default), gzip, snappy, lz4 or zstd.");
    lone->flag("--idempotent", "/idempotent", "true", "Retry without duplicates.");
    lone->text_option("--commit-every", "/commit_every", "Write in transactions of this length.");
    lone->map_option("-X,--property", "properties", '=', "A librdkafka property, as name=value.");

    return [lone, settings] {
        constexpr std::int64_t unpaced_messages_in_flight = 20'000;
        KafkaLoad load;
        const auto plan = lone->read(load, [] { return unpaced_messages_in_flight; });
        return lone->run(plan, std::bind_front(generate_kafka, load, *settings));
    };
}

}  // namespace peakproof::cli
