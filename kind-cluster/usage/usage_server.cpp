#include "kind-cluster/usage/usage_server.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/http_server.hpp"
#include "support/json.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {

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

void serve_usage(const fs::path& root, const std::stop_token& stop) {
    NodeCgroups cgroups(root);
    const http::Server server({.address = "0.0.0.0", .port = usage_port}, [&](const http::Request& request) {
        const auto ids = from_json<std::set<std::string>>(json::parse(request.body));
        return http::Response{.body = json::serialize(to_json(cgroups.read(ids)))};
    });
    while (sleep_for(1h, stop)) continue;
}

}  // namespace peakproof::lab
