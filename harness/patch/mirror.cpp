#include "harness/patch/mirror.hpp"

#include <algorithm>

namespace peakproof::patch {

fs::path Mirror::of(const fs::path& path) const {
    return whole_path(temporary_.path() / path.relative_path());
}

fs::path Mirror::original(const fs::path& in_mirror) const {
    const auto path = whole_path(in_mirror);
    const auto root = whole_path(temporary_.path());
    return is_inside(path, root) ? whole_path("/" / path.lexically_relative(root)) : in_mirror;
}

void Mirror::put(const fs::path& file, std::string_view text) {
    remove(file);
    write_file(of(file), text, Access::owner_only);
}

void Mirror::remove(const fs::path& file) {
    enter(file.parent_path());
    fs::remove(of(file));
}

void Mirror::enter(const fs::path& folder) {
    if (!entered_.insert(folder).second) return;
    const auto copy = of(folder);
    if (folder.has_relative_path()) {
        remove(folder);
        fs::create_directory(copy);
    }
    std::error_code unlisted;
    for (const auto& entry : fs::directory_iterator(folder, unlisted))
        fs::create_symlink(entry.path(), copy / entry.path().filename());
}

fs::path whole_path(const fs::path& path) {
    const auto whole = fs::absolute(path.empty() ? "." : path).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

bool is_inside(const fs::path& path, const fs::path& folder) {
    return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::string shown_path(const fs::path& path) {
    return is_inside(path, fs::current_path()) ? path.lexically_relative(fs::current_path()) : path;
}

}  // namespace peakproof::patch
