#include "kind-cluster/images/user_archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/ranges.h>

#include "kind-cluster/images/image.hpp"
#include "support/descriptor.hpp"
#include "support/error.hpp"

namespace peakproof::lab {
namespace {

constexpr std::size_t largest_index = std::size_t{1} << 20;

class ArchiveReader {
public:
    ArchiveReader(const fs::path& file, int (*format)(archive*), fs::path shown) : shown_(std::move(shown)) {
        archive_read_support_filter_all(archive_.get());
        format(archive_.get());
        require(archive_read_open_filename(archive_.get(), file.c_str(), std::size_t{1} << 16));
    }

    std::optional<fs::path> next() {
        archive_entry* entry = nullptr;
        if (require(archive_read_next_header(archive_.get(), &entry)) == ARCHIVE_EOF) return std::nullopt;
        const char* name = archive_entry_pathname(entry);
        return fs::path(name != nullptr ? name : "").lexically_normal();
    }

    void copy_to(const Descriptor& file) { require(archive_read_data_into_fd(archive_.get(), file.get())); }

    json::value read_index() {
        std::string text(largest_index, '\0');
        text.resize(static_cast<std::size_t>(require(archive_read_data(archive_.get(), text.data(), text.size()))));
        std::error_code not_json;
        return json::parse(text, not_json);
    }

private:
    la_ssize_t require(la_ssize_t result) const {
        if (result >= ARCHIVE_WARN) return std::max<la_ssize_t>(result, 0);
        const char* reason = archive_error_string(archive_.get());
        throw BadInput(fmt::format("{}: not a readable image archive: {}", shown_.string(),
                                   reason != nullptr ? reason : "cut short"));
    }

    fs::path shown_;
    std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
};

std::set<std::string> images_in(ArchiveReader tar) {
    std::set<std::string> names;
    const auto add = [&](const std::string& name) {
        if (!name.empty()) names.insert(full_image_name(name));
    };
    while (const auto entry = tar.next()) {
        if (entry != "manifest.json" && entry != "index.json") continue;
        const auto index = tar.read_index();
        for (const auto& image : array_at(index, "")) {
            for (const auto& tag : array_at(image, "/RepoTags")) add(text_at(tag, ""));
        }
        for (const auto& image : array_at(index, "/manifests")) {
            add(text_at(image, "/annotations/io.containerd.image.name"));
            // Often a bare tag, which names nothing.
            const auto reference = text_at(image, "/annotations/org.opencontainers.image.ref.name");
            if (reference.contains('/')) add(reference);
        }
    }
    return names;
}

}  // namespace

std::string unpack_user_archive(const fs::path& source, const std::string& image, const fs::path& target) {
    ArchiveReader stream(source, archive_read_support_format_raw, source);
    stream.next();
    stream.copy_to(Descriptor(checked(::open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600),
                                      "cannot write " + target.string())));
    const auto names = images_in({target, archive_read_support_format_tar, source});
    if (const auto held = name_among(names, image)) return *held;
    throw BadInput(fmt::format("{}: it does not hold {}, but {}", source.string(), image,
                               names.empty() ? "no named image" : fmt::format("{}", fmt::join(names, ", "))));
}

}  // namespace peakproof::lab
