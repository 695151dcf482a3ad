#pragma once

#include <map>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>

#include "kind-cluster/usage/cgroup_counters.hpp"
#include "kind-cluster/usage/exchanges.hpp"
#include "support/files.hpp"

// A pod on each node of a lab cluster reads the containers' cgroups and sockets. The kubelet's own figures are up to 20
// s old.
namespace peakproof::lab {

inline constexpr std::uint16_t usage_port = 8080;

/// By the first digits of the runtime's id for each container.
using CountersById = std::map<std::string, CgroupCounters>;

struct NodeUsage {
    CountersById counters;
    std::map<std::string, Exchanges> exchanges;  ///< By the id of one container of each pod.
};

/// A node's tree of cgroups. Any thread may call.
class NodeCgroups {
public:
    explicit NodeCgroups(fs::path root) : root_(std::move(root)) {}

    /// Those that it cannot find are left out.
    CountersById read(const std::set<std::string>& ids);
    /// One of the processes of a container that has been read.
    std::optional<std::int64_t> process_in(const std::string& id);

private:
    void search(const std::set<std::string>& ids);
    fs::path hierarchy(const std::string& controller) const;

    fs::path root_;
    bool unified_ = fs::exists(root_ / "cgroup.controllers");
    std::mutex mutex_;
    std::map<std::string, fs::path> folders_;  ///< By id, beneath a hierarchy.
};

/// Answers each POST of a list of ids with NodeUsage, until it is stopped.
void serve_usage(const fs::path& root, const std::stop_token& stop);

}  // namespace peakproof::lab
