#pragma once

#include <functional>
#include <map>
#include <string>

#include <librdkafka/rdkafka.h>

#include "model/load/kafka_settings.hpp"
#include "support/releaser.hpp"

namespace peakproof::kafka {

using Handle = Owned<rd_kafka_t, rd_kafka_destroy>;

/// The user's properties override `defaults`; `prepare` then sets callbacks.
/// Throws BadInput for a property that librdkafka refuses, without quoting its value.
Handle make_client(rd_kafka_type_t type, const Settings& settings, const std::map<std::string, std::string>& defaults,
                   const std::function<void(rd_kafka_conf_t*)>& prepare = {});

/// A record's key and value, a line each. The record need not have come from librdkafka.
std::string key_and_value_of(const rd_kafka_message_t& message);

/// A record's key, value and header values, a line each.
std::string contents_of(const rd_kafka_message_t& message);

}  // namespace peakproof::kafka
