#pragma once

#include <array>

#include "clients/kafka_client.hpp"
#include "generators/generator.hpp"
#include "model/load/message_writer.hpp"
#include "support/releaser.hpp"

namespace peakproof::kafka {

/// librdkafka's producer for one topic. Errors are the history's error classes, and empty for success.
class Producer {
public:
    struct Report {
        Duration due;
        std::string error;
        std::string contents;  ///< Of a message that failed, if the load is to be reconciled.
    };

    /// Returns once a broker has answered; throws if none does. With `values_last`, values outlive it and are not
    /// copied.
    Producer(const KafkaLoad& load, const Settings& settings, const LoadContext& context, bool values_last);

    /// Returns false if the queue is full. Otherwise the message leaves by the next poll, and a report with `due`
    /// follows.
    bool send(const Message& message, Duration due);
    /// Waits at most `longest` for delivery reports, and gives all that have come,
    /// valid until the next call.
    std::span<const Report> poll(Duration longest);
    /// Has every outstanding message reported as failed.
    void give_up();

    /// Ends the open transaction, and begins the next. Every report must be in.
    std::string commit();

private:
    struct Copy {
        std::string key, value;
    };
    struct Room {
        std::int64_t messages, bytes;
    };

    void await_broker(const std::stop_token& stop);
    int flags() const { return values_last_ ? 0 : RD_KAFKA_MSG_F_COPY; }
    void send_alone(const Message& message);
    void send_batch();
    void report_refusal(const rd_kafka_message_t& record);
    void report(const rd_kafka_message_t& record, std::string error);

    int timeout_ms_;
    bool reconciled_;
    bool values_last_;
    Handle client_;
    Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
    Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events_;
    Room room_;                              ///< Left in librdkafka's queue, so that no part of a batch is turned away.
    std::vector<rd_kafka_message_t> batch_;  ///< Handed over together, which saves locks and readings of the clock.
    std::array<Copy, 128> copies_;           ///< What the batch points to.
    std::vector<Report> reports_, handed_over_;
    std::string last_problem_ = "no answer";
};

}  // namespace peakproof::kafka
