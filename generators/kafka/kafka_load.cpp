#include "generators/kafka/kafka_load.hpp"

#include <algorithm>

namespace peakproof {
namespace {

bool is_topic_name(std::string_view name) {
    const auto legal = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '.' || letter == '_' || letter == '-';
    };
    return !name.empty() && name.size() <= 249 && name != "." && name != ".." && std::ranges::all_of(name, legal);
}

}  // namespace

void KafkaLoad::describe(Fields& fields) {
    fields.required("topic", topic, "The topic to write to.");
    fields.optional("bytes", bytes, "The size of each value; 100 by default.");
    fields.demand(is_topic_name(topic), "topic", "expected up to 249 letters, digits, dots, dashes and underscores");
    fields.demand(bytes <= 16 << 20, "bytes", "must be at most 16 MiB");
}

}  // namespace peakproof
