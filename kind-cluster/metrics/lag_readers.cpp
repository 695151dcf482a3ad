#include "kind-cluster/metrics/lag_readers.hpp"

#include <fmt/format.h>

#include "clients/lag_reader.hpp"

namespace peakproof::metrics {

struct LagReaders::Entry {
    Clock::time_point asked;
    std::mutex reading;
    std::optional<kafka::LagReader> reader;
};

std::vector<kafka::PartitionLag> LagReaders::read(const LagKey& key) {
    const auto brokers = text_at(client_.get("/api/v1/namespaces/" + http::url_encode(key.name_space)),
                                 "/metadata/annotations/peakproof.dev~1kafka-brokers");
    if (brokers.empty()) {
        throw kube::ApiError(
            404, fmt::format("namespace '{}' has no annotation peakproof.dev/kafka-brokers", key.name_space));
    }
    std::unique_lock lock(mutex_);
    auto& slot = entries_[{key, brokers}];
    if (!slot) slot = std::make_shared<Entry>();
    slot->asked = Clock::now();
    const auto entry = slot;
    lock.unlock();

    const std::scoped_lock reading(entry->reading);
    if (!entry->reader) {
        entry->reader.emplace(kafka::Settings{brokers}, kafka::LagQuery{key.group, key.topic, key.name_space + ".svc"});
    }
    return entry->reader->read();
}

void LagReaders::close_unused() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [](const auto& entry) { return since(entry.second->asked) > 2min; });
}

}  // namespace peakproof::metrics
