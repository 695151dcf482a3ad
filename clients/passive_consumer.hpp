#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "clients/kafka_client.hpp"
#include "clients/kafka_partitions.hpp"
#include "clients/lag_reader.hpp"

namespace peakproof::kafka {

/// What a read from some offset met first.
struct FirstRecord {
    bool exists = false;
    std::int64_t offset = 0;  ///< Of the record, or else of the end that the read reached.
    std::optional<std::chrono::system_clock::time_point> timestamp;
};

enum class Isolation { read_committed, read_uncommitted };

/// A consumer of one topic that never subscribes and never commits. Each call asks about all partitions at once.
class PassiveConsumer {
public:
    PassiveConsumer(Settings settings, LagQuery query, Isolation isolation);
    PassiveConsumer(const PassiveConsumer&) = delete;
    PassiveConsumer& operator=(const PassiveConsumer&) = delete;

    std::vector<std::int32_t> partitions(Clock::time_point deadline);
    /// Negative where the group has no commit.
    Offsets commits(const std::vector<std::int32_t>& partitions, Clock::time_point deadline);
    /// `which` is RD_KAFKA_OFFSET_BEGINNING or _END. Under read_committed the end is the last stable offset.
    Offsets watermarks(const std::vector<std::int32_t>& partitions, std::int64_t which, Clock::time_point deadline);
    /// Leaves out the partitions that could not be read in time.
    std::map<std::int32_t, FirstRecord> first_records(const Offsets& from, Clock::time_point deadline);
    /// Adds these partitions to those that read_up_to() reads. Not for an consumer that is asked for first_records().
    void follow(const Offsets& from);
    /// Hands over the contents of each record not yet read. Throws if `ends` are not reached in time.
    void read_up_to(const Offsets& ends, Clock::time_point deadline, const std::function<void(std::string_view)>& take);
    bool follows(std::int32_t partition) const { return positions_.contains(partition); }

private:
    static int resolve(const char* host, const char* port, const addrinfo* hints, addrinfo** found, void* self);
    void require(rd_kafka_resp_err_t error, std::string_view action);
    Offsets offsets_in(const rd_kafka_topic_partition_list_t& list, std::string_view action);

    const LagQuery query_;
    std::string last_trouble_;  ///< Why a broker was last out of reach, which a time-out does not say.
    Offsets positions_;
    Handle client_;
};

}  // namespace peakproof::kafka
