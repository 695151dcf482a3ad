#pragma once

#include <memory>
#include <string>

#include "support/files.hpp"

struct archive;

namespace peakproof::lab {

/// Writes a tar file that depends on its content alone: no times, no names of owners.
class TarWriter {
public:
    explicit TarWriter(const fs::path& file);

    void add_text(const fs::path& name, std::string_view text, unsigned mode = 0644);
    void add_file(const fs::path& name, const fs::path& source);
    void add_link(const fs::path& name, const std::string& target);
    void add_folder(const fs::path& name, unsigned mode, int owner);
    void finish();

private:
    void begin(const fs::path& name, unsigned mode, std::size_t size, int owner = 0, const std::string& link = {});
    void write(std::string_view bytes);
    void require(bool succeeded) const;

    fs::path file_;
    std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace peakproof::lab
