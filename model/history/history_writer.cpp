#include <algorithm>
#include <array>

#include <fcntl.h>
#include <fmt/format.h>
#include <zstd.h>

#include "model/history/history_file.hpp"
#include "model/history/record_json.hpp"

namespace peakproof {
namespace {

// Only these quote other programs or the manifests. Names are left alone, as checks join on them.
constexpr std::array<std::string_view, 8> free_text_fields{"error",  "message", "detail",          "text",
                                                           "reason", "trouble", "readiness_probe", "liveness_probe"};

// Kubernetes' own words, which checks look for. They stay, even if someone's password is "probe".
constexpr std::array<std::string_view, 7> fixed_openings{
    "Liveness probe", "Readiness probe", "Startup probe", "OOMKilled", "Killing", "FailedScheduling", "FailedCreate"};

std::string blanked(const std::string& text, const Secrets& secrets) {
    const auto* opening = std::ranges::find_if(fixed_openings, [&](auto words) { return text.starts_with(words); });
    const auto kept = opening != fixed_openings.end() ? opening->size() : 0;
    return text.substr(0, kept) + without_credentials(secrets.blank_out(text.substr(kept)));
}

void withhold_secrets(json::value& value, std::string_view field, const Secrets& secrets) {
    if (auto* members = value.if_object()) {
        for (auto& member : *members) withhold_secrets(member.value(), member.key(), secrets);
    } else if (auto* items = value.if_array()) {
        for (auto& item : *items) withhold_secrets(item, field, secrets);
    } else if (auto* text = value.if_string(); text != nullptr && !text->empty()) {
        *text = std::ranges::contains(free_text_fields, field) ? blanked(std::string(*text), secrets)
                                                               : secrets.with_aliases(std::string(*text));
    }
}

}  // namespace

void HistoryWriter::FreeCompressor::operator()(ZSTD_CCtx* compressor) const {
    ZSTD_freeCCtx(compressor);
}

HistoryWriter::HistoryWriter(const fs::path& file, const Header& header, const Secrets& secrets)
    : action_("cannot write " + file.string()),
      file_(checked(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644), action_)),
      secrets_(secrets),
      compressor_(ZSTD_createCCtx()),
      block_(ZSTD_CStreamOutSize(), '\0') {
    ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
    compress(json::serialize(to_json(header)) + '\n', ZSTD_e_end);
}

void HistoryWriter::append(const Record& record) {
    auto stored = encode_record(record);
    withhold_secrets(stored["data"], "data", secrets_);
    compress(json::serialize(stored) + '\n', ZSTD_e_continue);
}

void HistoryWriter::flush() {
    compress({}, ZSTD_e_flush);
}
void HistoryWriter::finish() {
    compress({}, ZSTD_e_end);
}

void HistoryWriter::compress(std::string_view text, int directive) {
    ZSTD_inBuffer input{text.data(), text.size(), 0};
    for (bool done = false; !done;) {
        ZSTD_outBuffer output{block_.data(), block_.size(), 0};
        const auto unflushed =
            ZSTD_compressStream2(compressor_.get(), &output, &input, static_cast<ZSTD_EndDirective>(directive));
        if (ZSTD_isError(unflushed) != 0)
            throw std::runtime_error(fmt::format("{}: {}", action_, ZSTD_getErrorName(unflushed)));
        file_.write_all({block_.data(), output.pos}, action_);
        done = directive == ZSTD_e_continue ? input.pos == input.size : unflushed == 0;
    }
}

}  // namespace peakproof
