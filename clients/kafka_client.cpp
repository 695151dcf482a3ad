#include "clients/kafka_client.hpp"

#include <array>

#include <fmt/format.h>

#include "support/error.hpp"

namespace peakproof::kafka {
namespace {

std::string line_of(const void* bytes, std::size_t length) {
    return bytes != nullptr ? std::string(static_cast<const char*>(bytes), length) + '\n' : "";
}

}  // namespace

Handle make_client(rd_kafka_type_t type, const Settings& settings, const std::map<std::string, std::string>& defaults,
                   const std::function<void(rd_kafka_conf_t*)>& prepare) {
    Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> configuration(rd_kafka_conf_new());
    std::array<char, 512> reason{};
    const auto set = [&](const std::string& name, const std::string& value) {
        const auto result =
            rd_kafka_conf_set(configuration.get(), name.c_str(), value.c_str(), reason.data(), reason.size());
        if (result == RD_KAFKA_CONF_OK) return;
        throw BadInput(fmt::format("the Kafka property '{}' {}", name,
                                   result == RD_KAFKA_CONF_UNKNOWN ? "does not exist" : "has an invalid value"));
    };
    set("bootstrap.servers", settings.brokers);
    for (const auto& [name, value] : defaults) set(name, value);
    for (const auto& [name, value] : settings.properties) set(name, value);
    if (prepare) prepare(configuration.get());

    Handle client(rd_kafka_new(type, configuration.get(), reason.data(), reason.size()));
    if (!client) throw BadInput(fmt::format("cannot make a Kafka client: {}", reason.data()));
    std::ignore = configuration.release();  // The client owns it now.
    return client;
}

std::string key_and_value_of(const rd_kafka_message_t& message) {
    return line_of(message.key, message.key_len) + line_of(message.payload, message.len);
}

std::string contents_of(const rd_kafka_message_t& message) {
    auto text = key_and_value_of(message);
    rd_kafka_headers_t* headers = nullptr;
    if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return text;
    for (std::size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
        const char* name = nullptr;
        const void* value = nullptr;
        std::size_t length = 0;
        rd_kafka_header_get_all(headers, index, &name, &value, &length);
        text += line_of(value, length);
    }
    return text;
}

}  // namespace peakproof::kafka
