#pragma once

#include "model/load/kafka_load.hpp"
#include "model/load/template.hpp"

namespace peakproof::kafka {

struct Message {
    std::optional<std::string> key;
    std::string_view value;
    std::vector<std::pair<std::string, std::string>> headers;
};

/// Fills in a load's messages, one at a time.
class MessageWriter {
public:
    /// Throws BadInput for a template that is wrong.
    MessageWriter(const KafkaLoad& load, Table data, Random random, std::int64_t first_id = 0);

    /// Valid until the next call.
    const Message& write(std::int64_t number);
    /// Whether each value stays valid as long as the writer does, and so needs no copy.
    bool values_last() const { return !value_; }

private:
    std::string_view random_letters();

    Table data_;
    Random random_;
    std::size_t bytes_;
    std::optional<std::int64_t> first_id_;  ///< Unset if no template wants it.
    std::optional<Template> key_, value_;
    std::vector<Template> headers_;
    std::string text_;  ///< The last value, or the pool of letters.
    std::size_t pool_offset_ = 0;
    Message message_;
};

}  // namespace peakproof::kafka
