#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <librdkafka/rdkafka.h>

#include "support/releaser.hpp"

namespace peakproof::kafka {

using Offsets = std::map<std::int32_t, std::int64_t>;  ///< By partition.
using PartitionList = Owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

inline PartitionList partition_list(const std::string& topic, const Offsets& offsets) {
    PartitionList list(rd_kafka_topic_partition_list_new(static_cast<int>(offsets.size())));
    for (const auto& [partition, offset] : offsets) {
        rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), partition)->offset = offset;
    }
    return list;
}

}  // namespace peakproof::kafka
