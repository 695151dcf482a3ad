#include "harness/undo/journal.hpp"

#include <algorithm>
#include <future>
#include <ranges>

#include <fmt/format.h>

namespace peakproof {

Journal::Journal(kube::Client cluster, std::string name_space, std::string uid)
    : cluster_(std::move(cluster)), name_space_(std::move(name_space)), uid_(std::move(uid)) {}

std::string Journal::path() const {
    return kube::namespaced_path("v1", name_space_, fmt::format("configmaps/{}", journal_name));
}

std::string Journal::lease_path() const {
    return kube::namespaced_path("coordination.k8s.io/v1", name_space_, fmt::format("leases/{}", journal_name));
}

std::optional<json::value> Journal::find() const {
    auto stored = cluster_.find(path());
    return stored && (uid_.empty() || text_at(*stored, "/metadata/uid") == uid_) ? stored : std::nullopt;
}

json::object Journal::identity() const {
    return uid_.empty() ? json::object() : json::object{{"uid", uid_}};
}

// The API server refuses a patch that would change the uid.
void Journal::write(const std::string& key, const json::value& text) const {
    cluster_.patch(path(), kube::Patch::merge, {{"metadata", identity()}, {"data", json::object{{key, text}}}});
}

void Journal::store(const std::string& key, const Undo& undo) const {
    write(key, to_json(json::serialize(to_json(undo))));
}

void Journal::erase(const std::string& key) const {
    write(key, nullptr);
}

std::map<std::string, Undo> Journal::entries() const {
    std::map<std::string, Undo> undos;
    for (const auto& [key, text] : texts_at(find().value_or(nullptr), "/data"))
        undos[key] = from_json<Undo>(json::parse(text));
    return undos;
}

std::vector<std::string> Journal::revert_entries(const std::optional<std::string>& fault, const RunSql& sql) const {
    Entries quick;
    std::map<std::string, Entries> restarts_by_pod;
    for (const auto& [key, undo] : entries() | std::views::reverse) {
        if (fault && undo.fault != *fault) continue;
        (undo.restart ? restarts_by_pod[undo.restart->pod_path] : quick).emplace_back(key, undo);
    }
    // A restart takes minutes at worst, so those go last, and side by side.
    const auto start = [&](const Entries& owed) {
        return std::async(std::launch::async, &Journal::revert_in_turn, this, owed, sql);
    };
    std::vector<std::future<std::vector<std::string>>> parts;
    parts.emplace_back(start(quick)).wait();
    std::ranges::transform(std::views::values(restarts_by_pod), std::back_inserter(parts), start);
    std::vector<std::string> conflicts;
    for (auto& part : parts) conflicts.append_range(part.get());
    return conflicts;
}

std::vector<std::string> Journal::revert_in_turn(Entries owed, const RunSql& sql) const {
    std::vector<std::string> conflicts;
    std::exception_ptr failure;
    for (auto& [key, undo] : owed) {
        // One undo that cannot be done yet must not hold up the others.
        try {
            if (undo.conflict.empty()) undo.conflict = revert(undo, cluster_, sql);
            if (undo.conflict.empty()) {
                erase(key);
            } else {
                store(key, undo);
                conflicts.push_back(undo.conflict);
            }
        } catch (const std::exception&) {
            failure = std::current_exception();
        }
    }
    if (failure) std::rethrow_exception(failure);
    return conflicts;
}

void Journal::close() const {
    if (exists()) cluster_.remove(path(), {{"propagationPolicy", "Background"}, {"preconditions", identity()}});
}

void Journal::abandon() const {
    const json::object annotations{{"peakproof.dev/abandoned", "true"}};
    if (exists() && cluster_.find(lease_path()))
        cluster_.patch(lease_path(), kube::Patch::merge, {{"metadata", {{"annotations", annotations}}}});
}

}  // namespace peakproof
