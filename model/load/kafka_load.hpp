#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/load/kafka_settings.hpp"
#include "model/load/rate_plan.hpp"

namespace peakproof {

struct KafkaLoad {
    enum class Acks { all, leader, none };
    BOOST_DESCRIBE_NESTED_ENUM(Acks, all, leader, none)
    enum class Compression { none, gzip, snappy, lz4, zstd };
    BOOST_DESCRIBE_NESTED_ENUM(Compression, none, gzip, snappy, lz4, zstd)

    std::string topic;
    std::int64_t bytes = 100;  ///< Of each value; the least, if `value` is given.
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::map<std::string, std::string> headers;
    std::string data;
    Duration timeout = 30s;
    Acks acks = Acks::all;
    Compression compression = Compression::none;
    bool idempotent = false;
    std::optional<Duration> commit_every;
    std::map<std::string, std::string> properties;

    void describe(Fields& fields);
};

inline constexpr std::string_view message_id_name = "message_id";

bool is_topic_name(std::string_view name);

/// Whether the key, the value or a header holds {{message_id}}.
bool carries_message_id(const KafkaLoad& load);

}  // namespace peakproof
