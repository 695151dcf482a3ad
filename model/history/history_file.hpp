#pragma once

#include <memory>
#include <string>

#include "model/history/history.hpp"
#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/secrets.hpp"

struct ZSTD_CCtx_s;

namespace peakproof {

inline constexpr std::string_view history_file_name = "history.jsonl.zst";

/// Appends JSON lines to a zstd stream. All that precedes a flush can be read back, however the process then ends.
class HistoryWriter {
public:
    /// Refuses to replace an existing file. `secrets` are blanked out of every free-text field.
    HistoryWriter(const fs::path& file, const Header& header, const Secrets& secrets);

    void append(const Record& record);
    void flush();
    void finish();

private:
    struct FreeCompressor {
        void operator()(ZSTD_CCtx_s* compressor) const;
    };

    void compress(std::string_view text, int directive);

    std::string action_;
    Descriptor file_;
    const Secrets& secrets_;
    std::unique_ptr<ZSTD_CCtx_s, FreeCompressor> compressor_;
    std::string block_;
};

/// Reads as far as the file is sound. A hole in a source's sequence numbers becomes a Gap.
/// Throws BadInput if it is no history, or of a newer format.
History read_history(const fs::path& file);

}  // namespace peakproof
