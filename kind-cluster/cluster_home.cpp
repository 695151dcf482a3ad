#include "kind-cluster/cluster_home.hpp"

#include <fmt/ranges.h>

#include "kind-cluster/file_lock.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

fs::path clusters_folder() {
    return state_directory() / "clusters";
}

}  // namespace

ClusterHome ClusterHome::create(Provider provider, const ClusterShape& shape) {
    ClusterHome home{"peakproof-" + random_hex(6), provider, shape};
    fs::create_directories(home.folder());
    fs::permissions(home.folder(), fs::perms::owner_all);
    write_file(home.folder() / "cluster.json", pretty(to_json(home)));
    return home;
}

ClusterHome ClusterHome::read(const std::string& name) {
    return from_json<ClusterHome>(json::parse(read_file(clusters_folder() / name / "cluster.json")));
}

std::vector<ClusterHome> ClusterHome::all() {
    std::vector<ClusterHome> homes;
    for (const auto& entry : fs::directory_iterator(clusters_folder())) {
        if (fs::exists(entry.path() / "cluster.json")) homes.push_back(read(entry.path().filename()));
    }
    return homes;
}

Descriptor ClusterHome::lock_all() {
    return lock_folder(clusters_folder());
}

fs::path ClusterHome::folder() const {
    return clusters_folder() / name;
}

// A POSIX lock names its holder and is not inherited, so it cannot go stale as a pid file does.
ClusterHome::Claim ClusterHome::claim() const {
    const auto action = "cannot supervise " + name;
    Descriptor file(checked(::open((folder() / "supervisor").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), action));
    struct flock lock{.l_type = F_WRLCK};
    checked(::fcntl(file.get(), F_SETLK, &lock), action);
    return {std::move(file), lock_folder(cache_directory(), LOCK_SH)};
}

std::optional<pid_t> ClusterHome::supervisor() const {
    const Descriptor file(::open((folder() / "supervisor").c_str(), O_RDONLY | O_CLOEXEC));
    struct flock lock{.l_type = F_WRLCK};
    if (!file || ::fcntl(file.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
    return lock.l_pid;
}

std::string zone_of(const ClusterShape& shape, int node) {
    return shape.zones.empty() ? "" : shape.zones[static_cast<std::size_t>(node - 1) % shape.zones.size()];
}

std::map<std::string, std::string> autoscaler_flags(const ClusterShape& shape) {
    std::map<std::string, std::string> flags;
    const auto add = [&](const std::string& name, std::optional<Duration> value) {
        if (value) flags["horizontal-pod-autoscaler-" + name] = fmt::format("{}us", value->count());
    };
    add("sync-period", shape.hpa_sync_period);
    add("downscale-stabilization", shape.hpa_downscale_stabilization);
    return flags;
}

std::vector<std::string> timing_differences(const ClusterShape& shape) {
    std::vector<std::string> phrases;
    const auto add = [&](std::string_view name, std::optional<Duration> value, Duration production) {
        if (value.value_or(production) == production) return;
        phrases.push_back(fmt::format("{} {}, not {}", name, format_duration(*value), format_duration(production)));
    };
    add("HPA sync period", shape.hpa_sync_period, 15s);
    add("HPA downscale stabilization", shape.hpa_downscale_stabilization, 5min);
    add("metrics resolution", shape.metrics_resolution, 15s);
    return phrases;
}

std::string describe_shape(const ClusterShape& shape) {
    auto phrases = timing_differences(shape);
    const auto zones = shape.zones.empty() ? "" : fmt::format(" in zones {}", fmt::join(shape.zones, ", "));
    phrases.insert(phrases.begin(), counted(shape.nodes, "node") + zones);
    return fmt::format("{}", fmt::join(phrases, "; "));
}

}  // namespace peakproof::lab
