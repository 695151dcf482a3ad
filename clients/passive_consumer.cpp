#include "clients/passive_consumer.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <netdb.h>

#include "support/releaser.hpp"

namespace peakproof::kafka {
namespace {

int milliseconds_until(Clock::time_point deadline) {
    return static_cast<int>(
        std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()), 1ms).count());
}

Offsets all_at(const std::vector<std::int32_t>& partitions, std::int64_t offset) {
    Offsets offsets;
    for (const auto partition : partitions) offsets[partition] = offset;
    return offsets;
}

FirstRecord first_record(const rd_kafka_message_t& message) {
    FirstRecord record{.exists = message.err == RD_KAFKA_RESP_ERR_NO_ERROR, .offset = message.offset};
    if (const auto stamp = rd_kafka_message_timestamp(&message, nullptr); stamp > 0) {
        // The clock counts nanoseconds, which a producer's wrong unit would overflow.
        constexpr auto latest = std::chrono::floor<std::chrono::milliseconds>(std::chrono::nanoseconds::max());
        record.timestamp.emplace(std::min(std::chrono::milliseconds(stamp), latest));
    }
    return record;
}

}  // namespace

PassiveConsumer::PassiveConsumer(Settings settings, LagQuery query, Isolation isolation) : query_(std::move(query)) {
    // No property of the user's may turn this into a client that moves the group's offsets.
    settings.properties["group.id"] = query_.group;
    settings.properties["enable.auto.commit"] = "false";
    settings.properties["enable.auto.offset.store"] = "false";
    settings.properties["enable.partition.eof"] = "true";
    settings.properties["auto.offset.reset"] = "error";
    settings.properties["allow.auto.create.topics"] = "false";
    settings.properties["isolation.level"] =
        isolation == Isolation::read_committed ? "read_committed" : "read_uncommitted";
    const std::map<std::string, std::string> defaults{{"client.id", "peakproof"},
                                                      {"log_level", "0"},
                                                      {"reconnect.backoff.max.ms", "1000"},
                                                      {"fetch.wait.max.ms", "10"},
                                                      {"fetch.queue.backoff.ms", "10"},
                                                      {"queued.min.messages", "1"},
                                                      {"max.partition.fetch.bytes", "65536"}};
    client_ = make_client(RD_KAFKA_CONSUMER, settings, defaults, [this](rd_kafka_conf_t* configuration) {
        rd_kafka_conf_set_opaque(configuration, this);
        rd_kafka_conf_set_error_cb(configuration, [](rd_kafka_t*, int error, const char* reason, void* self) {
            if (error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
                static_cast<PassiveConsumer*>(self)->last_trouble_ = reason;
        });
        if (!query_.search_domain.empty()) rd_kafka_conf_set_resolve_cb(configuration, &PassiveConsumer::resolve);
    });
}

int PassiveConsumer::resolve(const char* host, const char* port, const addrinfo* hints, addrinfo** found, void* self) {
    if (host == nullptr) {  // librdkafka's way to give an answer back.
        ::freeaddrinfo(*found);
        return 0;
    }
    const auto qualified = fmt::format("{}.{}", host, static_cast<PassiveConsumer*>(self)->query_.search_domain);
    const int error = ::getaddrinfo(qualified.c_str(), port, hints, found);
    // A single label would otherwise find its namesake in this process's own domain.
    const bool single_label = std::string_view(host).find_first_of(".:") == std::string_view::npos;
    return error == 0 || single_label ? error : ::getaddrinfo(host, port, hints, found);
}

void PassiveConsumer::require(rd_kafka_resp_err_t error, std::string_view action) {
    rd_kafka_poll(client_.get(), 0);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return last_trouble_.clear();
    throw std::runtime_error(fmt::format("cannot read {} of topic '{}' for group '{}': {}{}{}", action, query_.topic,
                                         query_.group, rd_kafka_err2str(error), last_trouble_.empty() ? "" : "; ",
                                         last_trouble_));
}

Offsets PassiveConsumer::offsets_in(const rd_kafka_topic_partition_list_t& list, std::string_view action) {
    Offsets offsets;
    for (const auto& entry : std::span(list.elems, static_cast<std::size_t>(list.cnt))) {
        require(entry.err, action);
        offsets[entry.partition] = entry.offset;
    }
    return offsets;
}

std::vector<std::int32_t> PassiveConsumer::partitions(Clock::time_point deadline) {
    constexpr auto action = "the partitions";
    const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
        rd_kafka_topic_new(client_.get(), query_.topic.c_str(), nullptr));
    if (!topic) require(rd_kafka_last_error(), action);
    const rd_kafka_metadata_t* answer = nullptr;
    require(rd_kafka_metadata(client_.get(), 0, topic.get(), &answer, milliseconds_until(deadline)), action);
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(answer);
    require(metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART, action);

    const std::span entries(metadata->topics->partitions, static_cast<std::size_t>(metadata->topics->partition_cnt));
    std::vector<std::int32_t> partitions(entries.size());
    std::ranges::transform(entries, partitions.begin(), &rd_kafka_metadata_partition_t::id);
    std::ranges::sort(partitions);
    return partitions;
}

Offsets PassiveConsumer::commits(const std::vector<std::int32_t>& partitions, Clock::time_point deadline) {
    constexpr auto action = "the committed offsets";
    const auto list = partition_list(query_.topic, all_at(partitions, RD_KAFKA_OFFSET_INVALID));
    require(rd_kafka_committed(client_.get(), list.get(), milliseconds_until(deadline)), action);
    return offsets_in(*list, action);
}

Offsets PassiveConsumer::watermarks(const std::vector<std::int32_t>& partitions, std::int64_t which,
                                    Clock::time_point deadline) {
    constexpr auto action = "the watermarks";
    // In Kafka's protocol these two offsets, given as times, mean the log's start and end.
    const auto list = partition_list(query_.topic, all_at(partitions, which));
    require(rd_kafka_offsets_for_times(client_.get(), list.get(), milliseconds_until(deadline)), action);
    auto offsets = offsets_in(*list, action);
    for (const auto& [partition, offset] : offsets) {
        if (offset < 0) require(RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE, action);
    }
    return offsets;
}

std::map<std::int32_t, FirstRecord> PassiveConsumer::first_records(const Offsets& from, Clock::time_point deadline) {
    std::map<std::int32_t, FirstRecord> records;
    if (from.empty()) return records;
    require(rd_kafka_assign(client_.get(), partition_list(query_.topic, from).get()), "records");
    for (auto unread = from; !unread.empty() && Clock::now() < deadline;) {
        const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
            rd_kafka_consumer_poll(client_.get(), milliseconds_until(deadline)));
        if (!message || unread.erase(message->partition) == 0) continue;
        if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
            records[message->partition] = first_record(*message);
        }
        // One record is enough: the rest of a backlog must not be fetched.
        const Owned<rd_kafka_error_t, rd_kafka_error_destroy> ignored(rd_kafka_incremental_unassign(
            client_.get(), partition_list(query_.topic, {{message->partition, 0}}).get()));
    }
    require(rd_kafka_assign(client_.get(), nullptr), "records");
    return records;
}

void PassiveConsumer::follow(const Offsets& from) {
    const Owned<rd_kafka_error_t, rd_kafka_error_destroy> error(
        rd_kafka_incremental_assign(client_.get(), partition_list(query_.topic, from).get()));
    require(rd_kafka_error_code(error.get()), "records");
    positions_.insert(from.begin(), from.end());
}

void PassiveConsumer::read_up_to(const Offsets& ends, Clock::time_point deadline,
                                 const std::function<void(std::string_view)>& take) {
    for (const auto& [partition, end] : ends) {
        while (positions_.at(partition) < end) {
            if (Clock::now() >= deadline) require(RD_KAFKA_RESP_ERR__TIMED_OUT, "all the new records");
            const Owned<rd_kafka_message_t, rd_kafka_message_destroy> message(
                rd_kafka_consumer_poll(client_.get(), milliseconds_until(deadline)));
            if (!message) continue;
            const bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
            if (!at_end && message->err != RD_KAFKA_RESP_ERR_NO_ERROR) require(message->err, "records");
            if (!at_end) take(contents_of(*message));
            positions_[message->partition] = message->offset + (at_end ? 0 : 1);
        }
    }
}

}  // namespace peakproof::kafka
