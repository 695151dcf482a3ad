#include "model/load/message_writer.hpp"

#include "support/text.hpp"

namespace peakproof::kafka {
namespace {

// Values are slices of one pool. It is larger than a batch, so compression finds few repeats in it.
constexpr std::size_t pool_bytes = 4 << 20;

bool looks_like_json(std::string_view text) {
    text = trim(text);
    return text.starts_with('[') || (text.starts_with('{') && !text.starts_with("{{"));
}

}  // namespace

MessageWriter::MessageWriter(const KafkaLoad& load, Table data, Random random, std::int64_t first_id)
    : data_(std::move(data)), random_(random), bytes_(static_cast<std::size_t>(load.bytes)) {
    if (carries_message_id(load)) first_id_ = first_id;
    const std::string id_name(message_id_name);
    const auto compile = [&](std::string_view text) {
        return Template(text, {data_.columns, {&id_name, 1}}, looks_like_json(text) ? Escape::json : Escape::none);
    };
    key_ = load.key.transform(compile);
    value_ = load.value.transform(compile);
    if (key_) message_.key.emplace();
    for (const auto& [name, text] : load.headers) {
        headers_.push_back(compile(text));
        message_.headers.emplace_back(name, "");
    }
}

const Message& MessageWriter::write(std::int64_t number) {
    const auto id = first_id_ ? std::to_string(*first_id_ + number) : std::string();
    const Template::Values values{number, data_, {&id, 1}, random_};
    if (key_) key_->render(*message_.key, values);
    for (std::size_t index = 0; index < headers_.size(); ++index)
        headers_[index].render(message_.headers[index].second, values);
    if (value_) {
        value_->render(text_, values);
        text_.resize(std::max(text_.size(), bytes_), ' ');
    }
    message_.value = value_ ? text_ : random_letters();
    return message_;
}

std::string_view MessageWriter::random_letters() {
    if (text_.empty()) {
        text_.resize(pool_bytes + bytes_);
        for (auto& letter : text_) letter = static_cast<char>('A' + random_.below(26));
    }
    pool_offset_ = (pool_offset_ + bytes_) % pool_bytes;
    return std::string_view(text_).substr(pool_offset_, bytes_);
}

}  // namespace peakproof::kafka
