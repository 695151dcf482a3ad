#include "model/load/kafka_load.hpp"

#include <algorithm>
#include <ranges>

#include "model/load/message_writer.hpp"
#include "support/demand.hpp"

namespace peakproof {

bool is_topic_name(std::string_view name) {
    const auto legal = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
    };
    return !name.empty() && name.size() <= 249 && name != "." && name != ".." && std::ranges::all_of(name, legal);
}

bool carries_message_id(const KafkaLoad& load) {
    const auto holds_id = [](const std::string& text) {
        return std::ranges::to<std::string>(text | std::views::filter([](char letter) { return letter != ' '; }))
            .contains("{{" + std::string(message_id_name) + "}}");
    };
    return holds_id(load.key.value_or("")) || holds_id(load.value.value_or("")) ||
           std::ranges::any_of(std::views::values(load.headers), holds_id);
}

void KafkaLoad::describe(Fields& fields) {
    fields.required("topic", topic, "The topic to write to.");
    fields.optional("bytes", bytes,
                    "The size of each value, in random letters; 100 by default. Pads a 'value' with spaces.");
    fields.optional("key", key, "A template for keys, such as user-{{skewed 1000}}. By default there are none.");
    fields.optional("value", value, "A template for values.");
    fields.optional("headers", headers, "Templates for headers.");
    fields.optional("data", data, "Rows for {{data.COLUMN}}, as {file: PATH}: CSV or JSON Lines.");
    fields.optional("timeout", timeout,
                    "How long a message may wait to be queued, and then to be delivered; 30s by default.");
    fields.optional("acks", acks, "Which replicas must confirm a message; all by default.");
    fields.optional("compression", compression, "The codec for batches; none by default.");
    fields.optional("idempotent", idempotent, "Retry without duplicates. By default nothing is retried.");
    fields.optional("commit_every", commit_every,
                    "Write in transactions of this length. A message succeeds once committed.");
    fields.optional("properties", properties, "librdkafka properties for this producer alone.");
    if (value && !fields.given("bytes")) bytes = 0;

    fields.demand(is_topic_name(topic), "topic", "expected up to 249 letters, digits, dots, dashes and underscores");
    fields.demand(bytes <= 16 << 20, "bytes", "must be at most 16 MiB");
    fields.demand(timeout >= 1s && timeout <= 10min, "timeout", "must be from 1s to 10m");
    fields.demand(acks == Acks::all || (!idempotent && !commit_every), "acks",
                  "must be all for idempotence and transactions");
    fields.demand(!commit_every || (commit_every >= 1ms && commit_every < timeout), "commit_every",
                  "must be from 1ms to less than 'timeout'");
    std::optional<Table> rows;
    demand_success(fields, "data", [&] { rows = parse_data(data); });
    if (rows) demand_success(fields, "", [&] { kafka::MessageWriter(*this, std::move(*rows), Random(0, "")); });
}

}  // namespace peakproof
