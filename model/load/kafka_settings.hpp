#pragma once

#include <map>
#include <string>

#include "support/fields.hpp"

namespace peakproof::kafka {

/// How every client of one run reaches the brokers.
struct Settings {
    std::string brokers;
    std::map<std::string, std::string> properties;

    void describe(Fields& fields) {
        fields.required("brokers", brokers, "Bootstrap servers, as host:port[,host:port].");
        fields.optional("properties", properties, "librdkafka properties for every client, such as TLS and SASL.");
    }
};

}  // namespace peakproof::kafka
