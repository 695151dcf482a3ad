#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace peakproof {

namespace fs = std::filesystem;

inline constexpr std::size_t largest_input_bytes = std::size_t{64} << 20;

/// Throws BadInput if the file is unreadable or larger than `limit`. Reads pipes and /proc files too.
std::string read_file(const fs::path& path, std::size_t limit = largest_input_bytes);

enum class Access { shared, owner_only };

/// Replaces the file in one step, so a reader never sees half of it.
void write_file(const fs::path& path, std::string_view content, Access access = Access::shared);

fs::path cache_directory();  ///< $XDG_CACHE_HOME/peakproof
fs::path state_directory();  ///< $XDG_STATE_HOME/peakproof
/// The conda environment that `peakproof setup` and ./dev install into.
fs::path pinned_environment();
fs::path own_executable();

class TemporaryDirectory {
public:
    explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path());
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

}  // namespace peakproof
