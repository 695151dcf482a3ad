#include "harness/agent/lookups.hpp"

#include <array>
#include <span>

#include <sys/socket.h>

#include "clients/kafka_client.hpp"
#include "support/descriptor.hpp"
#include "support/network.hpp"

namespace peakproof {

std::set<std::string> addresses_of(const std::string& host) {
    std::set<std::string> addresses;
    const auto found = look_up(host, "0");
    for (const auto* each = found.get(); each != nullptr; each = each->ai_next) {
        std::array<char, NI_MAXHOST> text{};
        if (::getnameinfo(each->ai_addr, each->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0)
            addresses.insert(text.data());
    }
    return addresses;
}

bool accepts_connections(const HostPort& address) {
    const auto found = look_up(address.host, address.port);
    if (!found) return false;
    const Descriptor socket(checked(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
    const timeval limit{.tv_sec = 1};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return ::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0;
}

std::vector<std::string> advertised_brokers(const kafka::Settings& settings) {
    const auto client = kafka::make_client(RD_KAFKA_PRODUCER, settings, {});
    const rd_kafka_metadata_t* found = nullptr;
    if (const auto error = rd_kafka_metadata(client.get(), 0, nullptr, &found, 5000))
        throw std::runtime_error(rd_kafka_err2str(error));
    const Owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(found);
    std::vector<std::string> hosts;
    for (const auto& broker : std::span(found->brokers, static_cast<std::size_t>(found->broker_cnt)))
        hosts.emplace_back(broker.host);
    return hosts;
}

}  // namespace peakproof
