#include "harness/undo/undo.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration longest_restart = 2min;

// The tests make the patch fail, rather than overwrite, if someone gets there between the read and the write.
void add_operations(json::array& operations, const std::string& pointer, const json::value& from,
                    const json::value& to) {
    if (!from.is_null()) operations.push_back({{"op", "test"}, {"path", pointer}, {"value", from}});
    if (to.is_null()) {
        operations.push_back({{"op", "remove"}, {"path", pointer}});
    } else {
        // On an item of a list, "add" would insert.
        operations.push_back({{"op", from.is_null() ? "add" : "replace"}, {"path", pointer}, {"value", to}});
    }
}

std::string conflict(const Undo& undo, std::string_view found, std::string_view before) {
    return fmt::format("someone else changed {} to {}, so it was left alone; before the run it was {}", undo.what,
                       found, before);
}

// A client-side `kubectl apply` merges its own keys into a map, and leaves ours there. A selector then matches nothing.
std::optional<json::value> without_ours(const json::value& found, const Undo::Field& field) {
    if (!found.is_object() || !field.after.is_object()) return std::nullopt;
    auto theirs = found.get_object();
    for (const auto& ours : field.after.get_object()) {
        if (const auto* kept = theirs.if_contains(ours.key()); kept != nullptr && *kept == ours.value())
            theirs.erase(ours.key());
    }
    if (theirs == found) return std::nullopt;
    return theirs.empty() ? field.before : json::value(theirs);
}

std::string revert_object(const Undo& undo, const kube::Client& cluster) {
    const auto current = cluster.find(undo.object->path);
    if (!current) return {};
    json::array operations;
    std::string changed;
    for (const auto& [pointer, field] : undo.object->fields) {
        const auto& found = value_at(*current, pointer);
        if (found == field.before) continue;
        const auto wanted = found == field.after ? std::optional(field.before) : without_ours(found, field);
        if (wanted != field.before)
            changed = conflict(undo, json::serialize(wanted.value_or(found)), json::serialize(field.before));
        if (!wanted) return changed;
        add_operations(operations, pointer, found, *wanted);
    }
    if (!operations.empty()) cluster.patch(undo.object->path, kube::Patch::operations, operations);
    return changed;
}

// A StatefulSet does not replace a pod that never became Ready, even once its template is mended.
void replace_changed_pod(const Undo& undo, const kube::Client& cluster) {
    const auto pod = cluster.find(undo.restart->pod_path);
    const auto carries = [&](const auto& field) {
        return value_at(*pod, field.first.substr(std::string_view("/spec/template").size())) == field.second.after;
    };
    if (!pod || std::ranges::none_of(undo.object->fields, carries)) return;
    cluster.remove(undo.restart->pod_path, {{"preconditions", json::object{{"uid", value_at(*pod, "/metadata/uid")}}}});
}

std::string revert_setting(const Undo& undo, const RunSql& sql) {
    const auto& setting = *undo.setting;
    const auto found = sql(setting.database, setting.read);
    if (found == setting.before) return {};
    if (found != setting.after) return conflict(undo, found, setting.before.empty() ? "unset" : setting.before);
    sql(setting.database, setting.restore);
    return {};
}

}  // namespace

void apply_change(const kube::Client& cluster, const Undo::Object& object) {
    json::array operations;
    for (const auto& [pointer, field] : object.fields) {
        if (field.before != field.after) add_operations(operations, pointer, field.before, field.after);
    }
    cluster.patch(object.path, kube::Patch::operations, operations);
}

bool await_value(const Undo::Restart& restart, const RunSql& sql, const std::stop_token& stop) {
    const auto shows_value = [&] {
        try {
            return sql(restart.database, restart.read) == restart.value;
        } catch (const std::runtime_error&) {
            return false;
        }
    };
    return wait_for(shows_value, longest_restart, stop, 250ms);
}

std::string revert(const Undo& undo, const kube::Client& cluster, const RunSql& sql) {
    auto found = undo.object ? revert_object(undo, cluster) : revert_setting(undo, sql);
    if (!found.empty() || !undo.restart) return found;
    const auto& restart = *undo.restart;
    if (undo.object) {
        replace_changed_pod(undo, cluster);
    } else if (const auto running = sql(restart.database, restart.read); running == restart.imposed) {
        cluster.remove(restart.pod_path);
    } else if (running != restart.value) {
        return conflict(undo, running, restart.value);
    }
    if (!await_value(restart, sql, interruption()))
        throw std::runtime_error(fmt::format("{} did not come back with {}", restart.database, restart.value));
    return {};
}

}  // namespace peakproof
