#include "kind-cluster/embedded/cgroups.hpp"

#include <algorithm>

#include <sched.h>

#include "kind-cluster/embedded/sandbox.hpp"
#include "kind-cluster/file_lock.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {
namespace {

constexpr const char* leaf_name = "peakproof-callers";

std::vector<std::string> items_in(const fs::path& file, char separator) {
    auto items = split(trim(read_file(file)), separator);
    std::erase(items, "");
    return items;
}

// A line of mountinfo: ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE SUPER_OPTIONS
std::optional<std::string> mounted_folder(const std::string& controllers, const fs::path& cgroup,
                                          std::string_view mounts) {
    for (const auto& line : split(mounts, '\n')) {
        const auto fields = split(line, ' ');
        if (fields.size() < 10 || fields[fields.size() - 3] != (controllers.empty() ? "cgroup2" : "cgroup")) continue;
        if (!controllers.empty() && !std::ranges::contains(split(fields.back(), ','), split(controllers, ',')[0]))
            continue;
        const auto relative = cgroup.lexically_relative(fields[3]);
        if (*relative.begin() == "..") continue;
        return relative == "." ? fields[4] : fields[4] + "/" + relative.string();
    }
    return std::nullopt;
}

void move_processes(const fs::path& from, const fs::path& to) {
    for (const auto& process : items_in(from / "cgroup.procs", '\n')) try_to_set(to / "cgroup.procs", process);
}

bool switch_controllers(const fs::path& folder, char sign) {
    std::string changes;
    for (const auto& controller : items_in(folder / "cgroup.controllers", ' ')) changes += sign + controller + ' ';
    return try_to_set(folder / "cgroup.subtree_control", changes);
}

// The machine's own root may hold processes, and is the only cgroup that has no type.
void delegate_controllers(const fs::path& parent) {
    const auto delegated = [&] {
        if (fs::exists(parent / "cgroup.type") && !items_in(parent / "cgroup.procs", '\n').empty()) {
            fs::create_directory(parent / leaf_name);
            move_processes(parent, parent / leaf_name);
        }
        return switch_controllers(parent, '+');
    };
    if (!wait_for(delegated, 5s, {})) throw std::runtime_error("cannot enable the controllers of " + parent.string());
}

void take_back_processes(const fs::path& parent) {
    if (!fs::exists(parent / leaf_name)) return;
    for (const auto& sibling : fs::directory_iterator(parent)) {
        const auto name = sibling.path().filename().string();
        if (name.starts_with("peakproof-") && name != leaf_name) return;
    }
    switch_controllers(parent, '-');
    const auto emptied = [&] {
        move_processes(parent / leaf_name, parent);
        return ::rmdir((parent / leaf_name).c_str()) == 0;
    };
    wait_for(emptied, 5s, {});
}

bool remove_tree(const fs::path& folder) {
    // On v1 a frozen process outlives SIGKILL.
    try_to_set(folder / "freezer.state", "THAWED");
    std::error_code gone;
    for (const auto& entry : fs::directory_iterator(folder, gone)) {
        if (entry.is_directory(gone)) remove_tree(entry);
    }
    return ::rmdir(folder.c_str()) == 0 || errno == ENOENT;
}

}  // namespace

Cgroup parse_hierarchies(std::string_view membership, std::string_view mounts) {
    Cgroup cgroup;
    for (const auto& line : split(trim(membership), '\n')) {
        const auto first = line.find(':') + 1;
        const auto second = line.find(':', first);
        const auto controllers = line.substr(first, second - first);
        fs::path path = line.substr(second + 1);
        if (path.filename() == leaf_name) path = path.parent_path();
        if (const auto folder = mounted_folder(controllers, path, mounts)) cgroup.push_back({controllers, *folder});
    }
    const auto legacy = [](const Hierarchy& each) { return !each.unified() && !each.controllers.starts_with("name="); };
    const bool hybrid = std::ranges::any_of(cgroup, legacy);
    std::erase_if(cgroup, [&](const Hierarchy& each) { return each.unified() == hybrid; });
    return cgroup;
}

Cgroup own_hierarchies() {
    return parse_hierarchies(read_file("/proc/self/cgroup"), read_file("/proc/self/mountinfo"));
}

std::vector<std::string> missing_controllers(const Cgroup& cgroup) {
    std::vector<std::string> missing{"cpu", "cpuset", "memory", "pids"};
    for (const auto& each : cgroup) {
        const auto present =
            each.unified() ? items_in(each.folder + "/cgroup.controllers", ' ') : split(each.controllers, ',');
        for (const auto& controller : present) std::erase(missing, controller);
    }
    return missing;
}

Cgroup child_of(const Cgroup& parent, const std::string& name) {
    auto child = parent;
    for (auto& each : child) each.folder += "/" + name;
    return child;
}

void create_cgroup(const Cgroup& cgroup) {
    for (const auto& each : cgroup) {
        const fs::path folder = each.folder;
        const auto lock = lock_folder(folder.parent_path());
        fs::create_directory(folder);
        if (each.unified()) {
            delegate_controllers(folder.parent_path());
        } else if (std::ranges::contains(split(each.controllers, ','), "cpuset")) {
            for (const auto* file : {"cpuset.cpus", "cpuset.mems"})
                set(folder / file, read_file(folder.parent_path() / file));
        }
    }
}

void favour_cgroup(const Cgroup& cgroup, int times) {
    for (const auto& each : cgroup) {
        try_to_set(each.folder + (each.unified() ? "/cpu.weight" : "/cpu.shares"),
                   std::to_string(times * (each.unified() ? 100 : 1024)));
    }
}

void join_cgroup(const Cgroup& cgroup) {
    for (const auto& each : cgroup) set(each.folder + "/cgroup.procs", "0");
}

void remove_cgroup(const Cgroup& cgroup) {
    const auto removed = [&] {
        return std::ranges::count_if(cgroup, [](const auto& each) { return remove_tree(each.folder); }) ==
               std::ssize(cgroup);
    };
    if (!wait_for(removed, 1min, {}, 20ms)) throw std::runtime_error("processes remain in " + cgroup.front().folder);
    for (const auto& each : cgroup) {
        const auto parent = fs::path(each.folder).parent_path();
        if (!each.unified() || !fs::exists(parent)) continue;
        const auto lock = lock_folder(parent);
        take_back_processes(parent);
    }
}

void mount_as_root(const Cgroup& cgroup) {
    const fs::path root = "/sys/fs/cgroup";
    checked(::unshare(CLONE_NEWCGROUP), "cannot make a cgroup namespace");
    mount_new("sysfs", "/sys");
    if (cgroup.front().unified()) {
        mount_new("cgroup2", root);
        delegate_controllers(root);
        return;
    }
    mount_new("tmpfs", root);
    Cgroup daemons;
    for (const auto& each : cgroup) {
        const bool named = each.controllers.starts_with("name=");
        const auto folder = root / each.controllers.substr(named ? 5 : 0);
        mount_new("cgroup", folder, (named ? "none," : "") + each.controllers);
        daemons.push_back({each.controllers, folder / "system"});
        if (!each.controllers.contains(',')) continue;
        for (const auto& controller : split(each.controllers, ',')) fs::create_symlink(folder, root / controller);
    }
    // As with systemd's system.slice. Left at the root, each thread of runc would weigh as much as a core's worth of
    // pods.
    create_cgroup(daemons);
    join_cgroup(daemons);
}

}  // namespace peakproof::lab
