#include "kind-cluster/purge.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "kind-cluster/file_lock.hpp"
#include "kind-cluster/supervisor.hpp"

namespace peakproof::lab {
namespace {

Descriptor lock_unused_cache() try {
    return lock_folder(cache_directory(), LOCK_EX | LOCK_NB);
} catch (const std::system_error& error) {
    if (error.code() != std::errc::operation_would_block) throw;
    throw std::runtime_error(fmt::format("nothing was deleted, because a cluster or `peakproof setup` is using {}",
                                         cache_directory().string()));
}

// ./dev leaves a mark in each folder that it fills.
bool was_installed_by_dev(const fs::path& folder) {
    std::error_code no_folder;
    return std::ranges::any_of(fs::directory_iterator(folder, no_folder),
                               [](const fs::path& file) { return file.filename().string().starts_with("installed-"); });
}

}  // namespace

std::vector<fs::path> purge() {
    running_clusters();  // Takes away what dead clusters left, which needs their records and the tools.
    const auto no_new_clusters = ClusterHome::lock_all();
    if (const auto homes = ClusterHome::all(); !homes.empty()) {
        throw std::runtime_error(
            fmt::format("nothing was deleted, because the cluster {} is still there: {}", homes.front().name,
                        homes.front().kept() ? "`peakproof cluster down` removes it" : "wait for its run to end"));
    }
    const auto cache = lock_unused_cache();

    // Anything else is the user's.
    std::vector<fs::path> folders{state_directory() / "clusters", state_directory() / "failed-cluster",
                                  pinned_environment(), cache_directory() / "layers", cache_directory() / "kafka"};
    std::ranges::copy_if(fs::directory_iterator(cache_directory()), std::back_inserter(folders), was_installed_by_dev);
    std::vector<fs::path> deleted;
    for (const auto& folder : folders) {
        if (fs::remove_all(folder) > 1) deleted.push_back(folder);
    }
    for (const auto& folder : {cache_directory(), state_directory()}) ::rmdir(folder.c_str());
    return deleted;
}

}  // namespace peakproof::lab
