#include <cstring>
#include <fstream>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <zstd.h>

#include "model/history/format_1.hpp"
#include "model/history/history_file.hpp"
#include "model/history/history_tail.hpp"
#include "model/history/quick_record.hpp"
#include "model/history/record_json.hpp"
#include "support/error.hpp"
#include "support/releaser.hpp"

namespace peakproof {
namespace {

class CompressedLines {
public:
    explicit CompressedLines(const fs::path& file) : file_(file, std::ios::binary) {
        if (!file_) throw BadInput(fmt::format("{}: {}", file.string(), std::strerror(errno)));
    }

    /// Goes on from where the last call ended. Returns whether the stream ends cleanly, after a whole line.
    bool read(const std::function<void(std::string_view)>& on_line) {
        file_.clear();
        while (true) {
            if (input_.pos == input_.size) {
                const auto size = file_.read(compressed_.data(), std::ssize(compressed_)).gcount();
                input_ = {compressed_.data(), static_cast<std::size_t>(size), 0};
            }
            ZSTD_outBuffer output{block_.data(), block_.size(), 0};
            // zstd takes many calls in a row that give it nothing to do for an error.
            if (input_.size == 0 && !has_more_) return frame_ended_ && pending_.empty() && !file_.bad();
            const auto expected = ZSTD_decompressStream(decompressor_.get(), &output, &input_);
            if (ZSTD_isError(expected) != 0 || pending_.size() > largest_input_bytes) return false;
            frame_ended_ = expected == 0;
            has_more_ = !frame_ended_ && output.pos == output.size;
            take({block_.data(), output.pos}, on_line);
        }
    }

private:
    void take(std::string_view text, const std::function<void(std::string_view)>& on_line) {
        for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
            on_line(pending_.empty() ? text.substr(0, end) : pending_.append(text, 0, end));
            pending_.clear();
            text.remove_prefix(end + 1);
        }
        pending_ += text;
    }

    std::ifstream file_;
    Owned<ZSTD_DCtx, ZSTD_freeDCtx> decompressor_{ZSTD_createDCtx()};
    std::string compressed_ = std::string(ZSTD_DStreamInSize(), '\0');
    std::string block_ = std::string(ZSTD_DStreamOutSize(), '\0');
    std::string pending_;
    ZSTD_inBuffer input_{};
    bool frame_ended_ = false;
    bool has_more_ = false;
};

void refuse_impossible_figures(const json::value& value) {
    if (const auto* number = value.if_int64()) {
        if (!is_possible_figure(*number)) throw std::runtime_error("a figure is too large to be from a run");
    } else if (const auto* items = value.if_array()) {
        for (const auto& item : *items) refuse_impossible_figures(item);
    } else if (const auto* members = value.if_object()) {
        for (const auto& member : *members) refuse_impossible_figures(member.value());
    }
}

}  // namespace

class HistoryTail::Implementation {
public:
    explicit Implementation(const fs::path& file) : file_(file), text_(file) {}

    bool read(const std::function<void(Record&&)>& take) {
        bool whole = false;
        try {
            whole = text_.read([&](std::string_view line) {
                if (lines_ == 0) {
                    read_header(parse(line));
                } else {
                    pass_on(record_in(line), take);
                }
                ++lines_;
            });
        } catch (const std::exception& error) {
            throw BadInput(fmt::format("{}:{}: {}", file_.string(), lines_ + 1, error.what()));
        }
        if (lines_ == 0)
            throw BadInput(fmt::format("{}: not a peakproof history, or cut before its first line", file_.string()));
        return whole;
    }

    const Header& header() const { return header_; }

private:
    struct Position {
        std::int64_t next_sequence = 0;
        Duration last_at{};
    };

    /// The value lasts until the next call.
    json::value parse(std::string_view line) {
        memory_.release();
        parser_.reset(&memory_);
        parser_.write(line);
        return parser_.release();
    }

    void read_header(const json::value& stored) {
        const auto format = integer_at(stored, "/format");
        if (!format) throw std::runtime_error("not a peakproof history");
        if (*format > history_format)
            throw std::runtime_error(fmt::format("format {} needs a newer peakproof", *format));
        // Copied, so that the header's JSON does not live in the scratch memory.
        header_ = from_json<Header>(json::value(stored, json::storage_ptr()));
    }

    Record record_in(std::string_view line) {
        if (auto record = header_.format == history_format ? quick_record(line) : std::nullopt)
            return std::move(*record);
        auto stored = parse(line);
        refuse_impossible_figures(stored);
        if (header_.format == 1) format_1::migrate(stored, header_.scenario);
        return decode_record(stored);
    }

    void pass_on(Record&& record, const std::function<void(Record&&)>& take) {
        if (std::chrono::abs(record.at) > std::chrono::years(1))
            throw std::runtime_error("its time is more than a year from the start of the run");
        auto& position = positions_[record.source];
        if (record.sequence != position.next_sequence) {
            take({.at = record.at,
                  .event = Gap{SourceId::recorder(record.source), position.last_at,
                               fmt::format("{} events were lost", record.sequence - position.next_sequence)}});
        }
        position = {record.sequence + 1, record.at};
        take(std::move(record));
    }

    fs::path file_;
    CompressedLines text_;
    Header header_;
    std::int64_t lines_ = 0;
    std::map<std::string, Position> positions_;
    // These outlive a line, so that parsing one allocates nothing.
    std::vector<unsigned char> scratch_ = std::vector<unsigned char>(std::size_t{1} << 20);
    json::monotonic_resource memory_{scratch_.data(), scratch_.size()};
    json::parser parser_{json::storage_ptr(), {.max_depth = 200, .allow_invalid_utf8 = true}};
};

HistoryTail::HistoryTail(const fs::path& file) : implementation_(std::make_unique<Implementation>(file)) {}

HistoryTail::~HistoryTail() = default;

bool HistoryTail::read(const std::function<void(Record&&)>& take) {
    return implementation_->read(take);
}

const Header& HistoryTail::header() const {
    return implementation_->header();
}

void add_record(History& history, Record record) {
    std::visit([&](auto& event) { history.add(record.at, std::move(event)); }, record.event);
}

History read_history(const fs::path& file) {
    History history;
    HistoryTail tail(file);
    history.cut_short = !tail.read([&](Record&& record) { add_record(history, std::move(record)); });
    history.header = tail.header();
    return history;
}

}  // namespace peakproof
