#include "kind-cluster/usage/usage_server.hpp"

#include <algorithm>
#include <fstream>
#include <ranges>
#include <thread>

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/stat.h>

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/http_server.hpp"
#include "support/json.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {
namespace {

/// The network namespaces of a node's pods. Any thread may call.
class NodeNetworks {
public:
    /// `processes` are by container id. A pod that cannot be entered is left out.
    std::map<std::string, Exchanges> read(const std::map<std::string, std::int64_t>& processes) {
        const std::scoped_lock lock(mutex_);
        std::erase_if(trackers_, [](const auto& known) { return !fs::exists(network_of(known.first)); });
        std::map<std::string, Exchanges> found;
        // On a thread of its own, which is left in the last pod's network.
        std::jthread([&] {
            std::set<ino_t> entered;
            for (const auto& [id, process] : processes) {
                try {
                    const Descriptor network(checked(::open(network_of(process).c_str(), O_RDONLY | O_CLOEXEC), id));
                    struct stat identity{};
                    checked(::fstat(network.get(), &identity), id);
                    if (!entered.insert(identity.st_ino).second) continue;
                    checked(::setns(network.get(), CLONE_NEWNET), id);
                    const auto sockets = tcp_sockets();
                    found[id] = trackers_[process].look(sockets);
                } catch (const std::system_error&) {
                    continue;
                }
            }
        }).join();
        return found;
    }

private:
    static std::string network_of(std::int64_t process) { return fmt::format("/proc/{}/ns/net", process); }

    std::mutex mutex_;
    std::map<std::int64_t, ExchangeTracker> trackers_;  ///< By process.
};

}  // namespace

fs::path NodeCgroups::hierarchy(const std::string& controller) const {
    return unified_ ? root_ : root_ / controller;
}

// A container's cgroup is named ID, or under systemd cri-containerd-ID.scope. Any may vanish during the walk.
void NodeCgroups::search(const std::set<std::string>& ids) {
    const auto top = hierarchy("memory");
    std::vector<fs::path> pending{top};
    while (!pending.empty()) {
        std::error_code gone;
        fs::directory_iterator entry(pending.back(), gone);
        pending.pop_back();
        for (; !gone && entry != fs::directory_iterator(); entry.increment(gone)) {
            if (std::error_code ignored; !entry->is_directory(ignored)) continue;
            const auto name = entry->path().filename().string();
            const auto id = name.substr(name.rfind('-') + 1);
            const auto above = ids.upper_bound(id);
            if (above != ids.begin() && id.starts_with(*std::prev(above))) {
                folders_[*std::prev(above)] = entry->path().lexically_relative(top);
            } else {
                pending.push_back(entry->path());
            }
        }
    }
}

CountersById NodeCgroups::read(const std::set<std::string>& ids) {
    const std::scoped_lock lock(mutex_);
    if (!std::ranges::all_of(ids, [&](const std::string& id) { return folders_.contains(id); })) {
        std::erase_if(folders_, [&](const auto& known) { return !fs::exists(hierarchy("memory") / known.second); });
        search(ids);
    }
    CountersById found;
    for (const auto& id : ids) {
        if (!folders_.contains(id)) continue;
        const auto file = [&](const std::string& controller, const std::string& name) -> std::optional<std::string> {
            try {
                return read_file(hierarchy(controller) / folders_.at(id) / name);
            } catch (const BadInput&) {
                return std::nullopt;
            }
        };
        if (const auto counters = read_counters(file)) found[id] = *counters;
    }
    return found;
}

std::optional<std::int64_t> NodeCgroups::process_in(const std::string& id) {
    const std::scoped_lock lock(mutex_);
    std::int64_t process = 0;
    if (folders_.contains(id)) std::ifstream(hierarchy("memory") / folders_.at(id) / "cgroup.procs") >> process;
    return process > 0 ? std::optional(process) : std::nullopt;
}

void serve_usage(const fs::path& root, const std::stop_token& stop) {
    NodeCgroups cgroups(root);
    NodeNetworks networks;
    const http::Server server({.address = "0.0.0.0", .port = usage_port}, [&](const http::Request& request) {
        const auto ids = from_json<std::set<std::string>>(json::parse(request.body));
        NodeUsage usage{cgroups.read(ids)};
        std::map<std::string, std::int64_t> processes;
        for (const auto& id : std::views::keys(usage.counters)) {
            if (const auto process = cgroups.process_in(id)) processes[id] = *process;
        }
        usage.exchanges = networks.read(processes);
        return http::Response{.body = json::serialize(to_json(usage))};
    });
    while (sleep_for(1h, stop)) continue;
}

}  // namespace peakproof::lab
