#include "generators/kafka/producer.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::kafka {
namespace {

using Error = Owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using Event = Owned<rd_kafka_event_t, rd_kafka_event_destroy>;

void require(rd_kafka_error_t* result, std::string_view action) {
    if (const Error error{result})
        throw std::runtime_error(fmt::format("cannot {}: {}", action, rd_kafka_error_string(error.get())));
}

std::string class_of(rd_kafka_resp_err_t code) {
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
    if (code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT || code == RD_KAFKA_RESP_ERR__TIMED_OUT) return "timeout";
    if (code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT) return "interrupted";
    std::string name = rd_kafka_err2name(code);
    std::ranges::transform(name, name.begin(),
                           [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
    return name.substr(name.find_first_not_of('_'));
}

std::string class_of(const rd_kafka_message_t& report) {
    auto error = class_of(report.err);
    if (!error.empty() && rd_kafka_message_status(&report) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED)
        error += "_maybe_written";
    return error;
}

/// librdkafka takes true, t and 1, in either case.
bool is_on(const Settings& settings, const std::string& property) {
    const auto found = settings.properties.find(property);
    return found != settings.properties.end() && found->second.find_first_of("tT1") == 0;
}

Handle make_producer(const KafkaLoad& load, Settings settings) {
    const auto timeout = std::to_string(load.timeout / 1ms);
    std::map<std::string, std::string> defaults{
        {"client.id", "peakproof"},
        {"partitioner", "murmur2_random"},  // As Java's producer places keys.
        {"acks", std::array{"all", "1", "0"}[std::to_underlying(load.acks)]},
        {"compression.codec", std::string(name_of(load.compression))},
        {"message.timeout.ms", timeout},
        {"topic.metadata.propagation.max.ms", std::to_string(load.timeout / 2ms)},
        {"queue.buffering.max.kbytes", "65536"},
        {"message.max.bytes", std::to_string(std::max<std::int64_t>(1'000'000, load.bytes + 65536))}};
    if (load.commit_every) {
        defaults["transactional.id"] = "peakproof-" + random_hex(16);
        defaults["transaction.timeout.ms"] = timeout;
    }
    for (const auto& [name, value] : load.properties) settings.properties[name] = value;
    if (load.idempotent || load.commit_every) {
        defaults["enable.idempotence"] = "true";
    } else if (!is_on(settings, "enable.idempotence")) {
        defaults["retries"] = "0";
    }
    // Each of these would leave messages without a report, or with a false one.
    for (const auto* name : {"delivery.report.only.error", "transactional.id"}) {
        if (settings.properties.contains(name) && !(load.commit_every && defaults.contains(name))) {
            throw BadInput(fmt::format("the Kafka property '{}' would falsify the count of deliveries", name));
        }
    }
    return make_client(RD_KAFKA_PRODUCER, settings, defaults, [](rd_kafka_conf_t* configuration) {
        rd_kafka_conf_set_events(configuration, RD_KAFKA_EVENT_DR | RD_KAFKA_EVENT_ERROR);
        rd_kafka_conf_set_log_cb(configuration, nullptr);
    });
}

std::int64_t count_setting(rd_kafka_t* client, const char* name) {
    std::array<char, 32> text{};
    std::size_t length = text.size();
    rd_kafka_conf_get(rd_kafka_conf(client), name, text.data(), &length);
    return parse_count(text.data());
}

}  // namespace

Producer::Producer(const KafkaLoad& load, const Settings& settings, const LoadContext& context, bool values_last)
    : timeout_ms_(static_cast<int>(load.timeout / 1ms)),
      reconciled_(context.numbering != nullptr),
      values_last_(values_last),
      client_(make_producer(load, settings)),
      topic_(rd_kafka_topic_new(client_.get(), load.topic.c_str(), nullptr)),
      events_(rd_kafka_queue_get_main(client_.get())),
      room_{count_setting(client_.get(), "queue.buffering.max.messages"),
            count_setting(client_.get(), "queue.buffering.max.kbytes") << 10} {
    if (room_.messages == 0) room_.messages = std::numeric_limits<std::int64_t>::max();  // Zero sets no limit.
    if (!topic_) throw BadInput(fmt::format("cannot write to the topic '{}' with these Kafka properties", load.topic));
    await_broker(context.stop);
    if (!load.commit_every) return;
    require(rd_kafka_init_transactions(client_.get(), timeout_ms_), "start Kafka transactions");
    require(rd_kafka_begin_transaction(client_.get()), "begin a Kafka transaction");
}

void Producer::await_broker(const std::stop_token& stop) {
    const auto deadline = Clock::now() + std::chrono::milliseconds(std::min(timeout_ms_, 10'000));
    while (!stop.stop_requested()) {
        const rd_kafka_metadata_t* metadata = nullptr;
        if (rd_kafka_metadata(client_.get(), 0, topic_.get(), &metadata, 2000) == RD_KAFKA_RESP_ERR_NO_ERROR) {
            rd_kafka_metadata_destroy(metadata);
            return;
        }
        poll(100ms);
        if (Clock::now() >= deadline) throw std::runtime_error("cannot reach Kafka: " + last_problem_);
    }
}

bool Producer::send(const Message& message, Duration due) {
    const auto bytes = std::ssize(message.value);
    if (room_.messages == 0 || room_.bytes < bytes) return false;
    --room_.messages;
    room_.bytes -= bytes;

    auto& copy = copies_[batch_.size()];
    auto* const value =
        values_last_ ? const_cast<char*>(message.value.data()) : copy.value.assign(message.value).data();
    // The due time rides in the message's pointer, so nothing is kept for a message in flight.
    batch_.push_back({.payload = value,
                      .len = message.value.size(),
                      .key = message.key ? copy.key.assign(*message.key).data() : nullptr,
                      .key_len = message.key ? message.key->size() : 0,
                      ._private = std::bit_cast<void*>(due.count())});
    if (!message.headers.empty()) send_alone(message);
    if (batch_.size() == copies_.size()) send_batch();
    return true;
}

// librdkafka's call for a batch takes no headers.
void Producer::send_alone(const Message& message) {
    auto record = batch_.back();
    batch_.pop_back();
    auto* headers = rd_kafka_headers_new(message.headers.size());
    for (const auto& [name, text] : message.headers)
        rd_kafka_header_add(headers, name.data(), std::ssize(name), text.data(), std::ssize(text));
    record.err =
        rd_kafka_producev(client_.get(), RD_KAFKA_V_RKT(topic_.get()), RD_KAFKA_V_MSGFLAGS(flags()),
                          RD_KAFKA_V_VALUE(record.payload, record.len), RD_KAFKA_V_KEY(record.key, record.key_len),
                          RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(record._private), RD_KAFKA_V_END);
    if (record.err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
    rd_kafka_headers_destroy(headers);
    report_refusal(record);
    for (const auto& header : message.headers) {
        if (reconciled_) reports_.back().contents += header.second + '\n';
    }
}

void Producer::send_batch() {
    const auto count = static_cast<int>(batch_.size());
    if (count > 0 &&
        rd_kafka_produce_batch(topic_.get(), RD_KAFKA_PARTITION_UA, flags(), batch_.data(), count) < count) {
        for (const auto& record : batch_) {
            if (record.err != RD_KAFKA_RESP_ERR_NO_ERROR) report_refusal(record);
        }
    }
    batch_.clear();
}

void Producer::report_refusal(const rd_kafka_message_t& record) {
    report(record, class_of(record.err));
    if (reconciled_) reports_.back().contents = key_and_value_of(record);
}

void Producer::report(const rd_kafka_message_t& record, std::string error) {
    ++room_.messages;
    room_.bytes += static_cast<std::int64_t>(record.len);
    reports_.emplace_back(Duration(std::bit_cast<std::int64_t>(record._private)), std::move(error));
}

std::span<const Producer::Report> Producer::poll(Duration longest) {
    send_batch();
    if (!reports_.empty()) longest = {};
    auto wait_ms = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(longest).count());
    while (const Event event{rd_kafka_queue_poll(events_.get(), std::exchange(wait_ms, 0))}) {
        if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR) {
            while (const auto* record = rd_kafka_event_message_next(event.get())) {
                report(*record, class_of(*record));
                if (reconciled_ && !reports_.back().error.empty()) reports_.back().contents = contents_of(*record);
            }
        } else if (rd_kafka_event_error(event.get()) != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
            last_problem_ = rd_kafka_event_error_string(event.get());
        }
    }
    handed_over_.clear();
    handed_over_.swap(reports_);
    return handed_over_;
}

void Producer::give_up() {
    send_batch();
    rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT | RD_KAFKA_PURGE_F_NON_BLOCKING);
}

std::string Producer::commit() {
    const Error error(rd_kafka_commit_transaction(client_.get(), timeout_ms_));
    if (error && rd_kafka_error_txn_requires_abort(error.get()) == 0) {
        throw std::runtime_error(
            fmt::format("a Kafka transaction's outcome is unknown: {}", rd_kafka_error_string(error.get())));
    }
    if (error) require(rd_kafka_abort_transaction(client_.get(), timeout_ms_), "abort a Kafka transaction");
    require(rd_kafka_begin_transaction(client_.get()), "begin a Kafka transaction");
    return error ? "aborted" : "";
}

}  // namespace peakproof::kafka
