#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace peakproof::lab {

/// An uncompressed layer in the cache.
struct StoredLayer {
    std::string digest;  ///< "sha256:..."
    fs::path file;
};

/// Images find their shared libraries here, through LD_LIBRARY_PATH.
inline constexpr const char* library_folder = "/usr/local/lib";

/// The plan of an image layer. Paths are absolute, and parent folders come by themselves.
class Layer {
public:
    void add_file(const fs::path& path, const fs::path& source);
    void add_text(const fs::path& path, std::string text, unsigned mode = 0644);
    void add_link(const fs::path& path, std::string target);
    void add_folder(const fs::path& path, unsigned mode = 0755, int owner = 0);
    /// Every file beneath `source` that `wanted` takes, by its path from `source`.
    void add_tree(const fs::path& path, const fs::path& source,
                  const std::function<bool(const fs::path&)>& wanted = {});
    /// The loader, and the shared libraries of these programs and plug-ins. Throws BadInput if one is missing.
    void add_libraries_of(const std::vector<fs::path>& binaries);

    /// Packs the layer, unless the cache has it with every source unchanged.
    StoredLayer store() const;

private:
    struct Entry {
        enum class Kind { folder, file, text, link };
        Kind kind = Kind::folder;
        std::string content;  ///< The source's path, the text or the link's target.
        unsigned mode = 0755;
        int owner = 0;
    };

    void add(const fs::path& path, Entry entry);
    std::string cache_key() const;
    void pack(const fs::path& file) const;

    std::map<fs::path, Entry> entries_;
};

/// Removes the least recently used files of `folder` until the rest fit in `budget` bytes.
void prune_cache(const fs::path& folder, std::uintmax_t budget);

}  // namespace peakproof::lab
