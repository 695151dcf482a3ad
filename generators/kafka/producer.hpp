#pragma once

#include "clients/kafka_client.hpp"
#include "generators/kafka/message_writer.hpp"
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

    static constexpr std::string_view queue_full = "queue_full";

    /// Returns once a broker has answered; throws if none does.
    Producer(const KafkaLoad& load, const Settings& settings, const LoadContext& context);

    /// Unless there is an error, a report with `due` follows.
    std::string send(const Message& message, bool copy_value, Duration due);
    /// Waits at most `longest` for delivery reports, and gives all that have come,
    /// valid until the next call.
    std::span<const Report> poll(Duration longest);
    /// Has every outstanding message reported as failed.
    void give_up();

    /// Ends the open transaction, and begins the next. Every report must be in.
    std::string commit();

private:
    void await_broker(const std::stop_token& stop);

    int timeout_ms_;
    bool reconciled_;
    Handle client_;
    Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic_;
    Owned<rd_kafka_queue_t, rd_kafka_queue_destroy> events_;
    std::vector<Report> reports_;
    std::string last_problem_ = "no answer";
};

}  // namespace peakproof::kafka
