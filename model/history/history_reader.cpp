#include <cstring>
#include <fstream>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <zstd.h>

#include "model/history/format_1.hpp"
#include "model/history/history_file.hpp"
#include "model/history/record_json.hpp"
#include "support/error.hpp"
#include "support/releaser.hpp"

namespace peakproof {
namespace {

/// Returns whether the stream ended cleanly, after a whole line.
bool for_each_line(std::istream& file, const std::function<void(std::string_view)>& on_line) {
    const Owned<ZSTD_DCtx, ZSTD_freeDCtx> decompressor(ZSTD_createDCtx());
    std::string compressed(ZSTD_DStreamInSize(), '\0');
    std::string block(ZSTD_DStreamOutSize(), '\0');
    std::string pending;
    for (ZSTD_inBuffer input{};;) {
        if (input.pos == input.size) {
            const auto size = file.read(compressed.data(), std::ssize(compressed)).gcount();
            input = {compressed.data(), static_cast<std::size_t>(size), 0};
        }
        ZSTD_outBuffer output{block.data(), block.size(), 0};
        const auto expected = ZSTD_decompressStream(decompressor.get(), &output, &input);
        if (ZSTD_isError(expected) != 0 || pending.size() > largest_input_bytes) return false;
        std::size_t begin = 0;
        auto end = pending.size();
        pending.append(block, 0, output.pos);
        for (; (end = pending.find('\n', end)) != std::string::npos; begin = ++end)
            on_line(std::string_view(pending).substr(begin, end - begin));
        pending.erase(0, begin);
        const bool all_taken = input.pos == input.size && file.peek() == std::istream::traits_type::eof();
        if (all_taken && (expected == 0 || output.pos < output.size))
            return expected == 0 && pending.empty() && !file.bad();
    }
}

// Checks add these up, and step through a run second by second.
void refuse_impossible_figures(const json::value& value) {
    constexpr std::int64_t largest = std::int64_t{1} << 53;
    if (const auto* number = value.if_int64()) {
        if (*number > largest || *number < -largest) throw std::runtime_error("a figure is too large to be from a run");
    } else if (const auto* items = value.if_array()) {
        for (const auto& item : *items) refuse_impossible_figures(item);
    } else if (const auto* members = value.if_object()) {
        for (const auto& member : *members) refuse_impossible_figures(member.value());
    }
}

class HistoryBuilder {
public:
    History history;
    std::int64_t lines = 0;

    void add(std::string_view line) {
        memory_.release();
        parser_.reset(&memory_);
        parser_.write(line);
        auto stored = parser_.release();
        if (lines == 0) {
            add_header(stored);
        } else {
            refuse_impossible_figures(stored);
            if (history.header.format == 1) format_1::migrate(stored, history.header.scenario);
            add_record(decode_record(stored));
        }
        ++lines;
    }

private:
    struct Position {
        std::int64_t next_sequence = 0;
        Duration last_at{};
    };

    void add_header(const json::value& stored) {
        const auto format = integer_at(stored, "/format");
        if (!format) throw std::runtime_error("not a peakproof history");
        if (*format > history_format)
            throw std::runtime_error(fmt::format("format {} needs a newer peakproof", *format));
        // Copied, so that the header's JSON does not live in the scratch memory.
        history.header = from_json<Header>(json::value(stored, json::storage_ptr()));
    }

    void add_record(Record record) {
        if (std::chrono::abs(record.at) > std::chrono::years(1))
            throw std::runtime_error("its time is more than a year from the start of the run");
        auto& position = positions_[record.source];
        if (record.sequence != position.next_sequence) {
            history.add(record.at, Gap{SourceId::recorder(record.source), position.last_at,
                                       fmt::format("{} events were lost", record.sequence - position.next_sequence)});
        }
        position = {record.sequence + 1, record.at};
        std::visit([&](auto& event) { history.add(record.at, std::move(event)); }, record.event);
    }

    std::map<std::string, Position> positions_;
    // These outlive a line, so that parsing a histogram of thousands of buckets allocates nothing.
    std::vector<unsigned char> scratch_ = std::vector<unsigned char>(std::size_t{1} << 20);
    json::monotonic_resource memory_{scratch_.data(), scratch_.size()};
    json::parser parser_{json::storage_ptr(), {.max_depth = 200, .allow_invalid_utf8 = true}};
};

}  // namespace

History read_history(const fs::path& file) {
    std::ifstream compressed(file, std::ios::binary);
    if (!compressed) throw BadInput(fmt::format("{}: {}", file.string(), std::strerror(errno)));
    HistoryBuilder builder;
    try {
        builder.history.cut_short = !for_each_line(compressed, [&](std::string_view line) { builder.add(line); });
    } catch (const std::exception& error) {
        throw BadInput(fmt::format("{}:{}: {}", file.string(), builder.lines + 1, error.what()));
    }
    if (builder.lines == 0)
        throw BadInput(fmt::format("{}: not a peakproof history, or cut before its first line", file.string()));
    return std::move(builder.history);
}

}  // namespace peakproof
