#include "kind-cluster/images/layer.hpp"

#include <algorithm>

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/auxv.h>

#include "kind-cluster/file_lock.hpp"
#include "kind-cluster/images/digest.hpp"
#include "kind-cluster/images/shared_libraries.hpp"
#include "kind-cluster/images/tar_writer.hpp"

namespace peakproof::lab {
namespace {

constexpr std::uintmax_t cache_budget = std::uintmax_t{2} << 30;

fs::path own_loader() {
    Dl_info loader{};
    ::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &loader);  // NOLINT(performance-no-int-to-ptr)
    return loader.dli_fname;
}

}  // namespace

void Layer::add(const fs::path& path, Entry entry) {
    for (auto parent = path.parent_path(); parent.has_relative_path(); parent = parent.parent_path()) {
        // With the toolchain under /tmp, a plain parent folder would cover the writable one of a lower layer.
        entries_.try_emplace(parent, parent == "/tmp" ? Entry{Entry::Kind::folder, {}, 01777} : Entry{});
    }
    entries_[path] = std::move(entry);
}

void Layer::add_file(const fs::path& path, const fs::path& source) {
    add(path, {Entry::Kind::file, fs::canonical(source)});
}

void Layer::add_text(const fs::path& path, std::string text, unsigned mode) {
    add(path, {Entry::Kind::text, std::move(text), mode});
}

void Layer::add_link(const fs::path& path, std::string target) {
    add(path, {Entry::Kind::link, std::move(target)});
}

void Layer::add_folder(const fs::path& path, unsigned mode, int owner) {
    add(path, {Entry::Kind::folder, {}, mode, owner});
}

void Layer::add_tree(const fs::path& path, const fs::path& source, const std::function<bool(const fs::path&)>& wanted) {
    for (const auto& file : fs::recursive_directory_iterator(source)) {
        const auto relative = file.path().lexically_relative(source);
        if (file.is_regular_file() && (!wanted || wanted(relative))) add_file(path / relative, file);
    }
}

void Layer::add_libraries_of(const std::vector<fs::path>& binaries) {
    // Unasked, because ldd calls some Go programs static that do need it.
    add_file(own_loader(), own_loader());
    const auto libraries = libraries_of(binaries);
    for (const auto& [name, file] : libraries) add_file(fs::path(library_folder) / name, file);
    if (!libraries.contains("libc.so.6")) return;
    // Before 2.34, glibc loads its name resolvers at run time.
    for (const auto* name : {"libnss_dns.so.2", "libnss_files.so.2", "libresolv.so.2"}) {
        const auto file = libraries.at("libc.so.6").parent_path() / name;
        if (fs::exists(file)) add_file(fs::path(library_folder) / name, file);
    }
}

std::string Layer::cache_key() const {
    std::string plan;
    for (const auto& [path, entry] : entries_) {
        plan += fmt::format("{:?} {} {:?} {} {}\n", path.string(), std::to_underlying(entry.kind), entry.content,
                            entry.mode, entry.owner);
        if (entry.kind != Entry::Kind::file) continue;
        plan += fmt::format("{} {}\n", fs::file_size(entry.content),
                            fs::last_write_time(entry.content).time_since_epoch().count());
    }
    return sha256(plan).substr(0, 32);
}

void Layer::pack(const fs::path& file) const {
    TarWriter tar(file);
    for (const auto& [path, entry] : entries_) {
        switch (entry.kind) {
            case Entry::Kind::folder:
                tar.add_folder(path, entry.mode, entry.owner);
                break;
            case Entry::Kind::file:
                tar.add_file(path, entry.content);
                break;
            case Entry::Kind::text:
                tar.add_text(path, entry.content, entry.mode);
                break;
            case Entry::Kind::link:
                tar.add_link(path, entry.content);
                break;
        }
    }
    tar.finish();
}

// A cached layer is named KEY.DIGEST, and its time is that of its last use.
StoredLayer Layer::store() const {
    const auto folder = cache_directory() / "layers";
    const auto key = cache_key();
    const auto lock = lock_folder(folder);
    for (const auto& cached : fs::directory_iterator(folder)) {
        if (cached.path().stem() != key) continue;
        fs::last_write_time(cached, fs::file_time_type::clock::now());
        return {"sha256:" + cached.path().extension().string().substr(1), cached};
    }
    prune_cache(folder, cache_budget);
    const auto draft = folder / "draft";
    pack(draft);
    const auto digest = sha256_of_file(draft);
    const auto file = folder / (key + "." + digest);
    fs::rename(draft, file);
    return {"sha256:" + digest, file};
}

void prune_cache(const fs::path& folder, std::uintmax_t budget) {
    std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
    for (const auto& file : fs::directory_iterator(folder)) newest_first.emplace(file.last_write_time(), file);
    std::uintmax_t total = 0;
    for (const auto& [time, file] : newest_first) {
        total += fs::file_size(file);
        if (total > budget) fs::remove(file);
    }
}

}  // namespace peakproof::lab
