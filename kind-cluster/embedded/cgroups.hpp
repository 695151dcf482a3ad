#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace peakproof::lab {

/// A cgroup in one mounted hierarchy.
struct Hierarchy {
    std::string controllers;  ///< Such as "cpu,cpuacct" or "name=systemd"; empty on cgroup v2.
    std::string folder;

    bool unified() const { return controllers.empty(); }
};

using Cgroup = std::vector<Hierarchy>;

/// From the texts of /proc/PID/cgroup and /proc/PID/mountinfo. Where both versions are mounted, only v1 counts.
Cgroup parse_hierarchies(std::string_view membership, std::string_view mounts);
Cgroup own_hierarchies();

/// Those that the kubelet cannot do without.
std::vector<std::string> missing_controllers(const Cgroup& cgroup);

Cgroup child_of(const Cgroup& parent, const std::string& name);

/// Makes a cgroup with all of its parent's controllers. On v2 only a leaf may hold processes, so any in the parent
/// move to a leaf beneath it, where its limits still hold.
void create_cgroup(const Cgroup& cgroup);
/// Gives it this many times its siblings' share of a busy CPU.
void favour_cgroup(const Cgroup& cgroup, int times);
void join_cgroup(const Cgroup& cgroup);

/// Waits for its processes to end, then removes it with all beneath it. With the last one gone from a v2 parent, the
/// parent's own processes move back.
void remove_cgroup(const Cgroup& cgroup);

/// In a new mount namespace: makes the current cgroup the root of /sys/fs/cgroup.
void mount_as_root(const Cgroup& cgroup);

}  // namespace peakproof::lab
