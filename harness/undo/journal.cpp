#include "harness/undo/journal.hpp"

#include <ranges>

#include <fmt/format.h>

namespace peakproof {

Journal::Journal(kube::Client cluster, std::string name_space)
    : cluster_(std::move(cluster)), name_space_(std::move(name_space)) {}

std::string Journal::path() const {
    return kube::namespaced_path("v1", name_space_, fmt::format("configmaps/{}", journal_name));
}

std::string Journal::lease_path() const {
    return kube::namespaced_path("coordination.k8s.io/v1", name_space_, fmt::format("leases/{}", journal_name));
}

std::string Journal::uid() const {
    return text_at(cluster_.find(path()).value_or(nullptr), "/metadata/uid");
}

void Journal::store(const std::string& key, const Undo& undo) const {
    cluster_.patch(path(), kube::Patch::merge, {{"data", json::object{{key, json::serialize(to_json(undo))}}}});
}

void Journal::erase(const std::string& key) const {
    cluster_.patch(path(), kube::Patch::merge, {{"data", json::object{{key, nullptr}}}});
}

std::map<std::string, Undo> Journal::entries() const {
    std::map<std::string, Undo> undos;
    for (const auto& [key, text] : texts_at(cluster_.find(path()).value_or(nullptr), "/data"))
        undos[key] = from_json<Undo>(json::parse(text));
    return undos;
}

std::vector<std::string> Journal::revert_entries(const std::optional<std::string>& fault, const RunSql& sql) const {
    std::vector<std::string> conflicts;
    std::exception_ptr failure;
    for (auto& [key, undo] : entries() | std::views::reverse) {
        if (fault && undo.fault != *fault) continue;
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
    cluster_.remove(path(), {{"propagationPolicy", "Background"}});
}

void Journal::abandon() const {
    const json::object annotations{{"peakproof.dev/abandoned", "true"}};
    if (cluster_.find(lease_path()))
        cluster_.patch(lease_path(), kube::Patch::merge, {{"metadata", {{"annotations", annotations}}}});
}

}  // namespace peakproof
