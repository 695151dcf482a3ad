#include "harness/patch/program_settings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "checks/audit/audit.hpp"
#include "checks/audit/stated_settings.hpp"
#include "harness/patch/declined.hpp"
#include "harness/patch/object_fields.hpp"
#include "manifests/names.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;
using Objects = std::vector<Node>;

// Each try reads the objects again. No real container is given one number so often.
constexpr int most_texts_tried = 300;

bool is_told_to_program(const Node& object, const Path& path, const std::string& workload_key) {
    if (manifest::one_of(object["kind"].text, {"ConfigMap", "Secret"}))
        return path.size() == 2 && manifest::one_of(text_of(path[0]), {"data", "stringData"});
    return object.key == workload_key && std::ranges::any_of(path, [](const Step& step) {
               return manifest::one_of(text_of(step), {"env", "args", "command"});
           });
}

bool splits_number(const std::string& text, std::size_t at) {
    return at > 0 && at < text.size() && std::isdigit(static_cast<unsigned char>(text[at - 1])) != 0 &&
           std::isdigit(static_cast<unsigned char>(text[at])) != 0;
}

/// It knows no format: it tries the value wherever the old one stands, until the objects read as they should.
std::optional<Objects> with_value_swapped(Objects objects, const std::string& workload_key, const std::string& from,
                                          const std::string& to, const std::function<bool(const Objects&)>& is_right) {
    int tried = 0;
    for (auto& object : objects) {
        std::vector<std::pair<Path, Node>> texts;
        visit_nodes(object, [&](const Path& path, const Node& node) {
            if (node.text.contains(from) && is_told_to_program(object, path, workload_key))
                texts.emplace_back(path, node);
        });
        for (const auto& [path, old] : texts) {
            for (auto at = old.text.find(from); at != std::string::npos; at = old.text.find(from, at + 1)) {
                if (splits_number(old.text, at) || splits_number(old.text, at + from.size())) continue;
                if (++tried > most_texts_tried) return {};
                auto changed = old;
                changed.text.replace(at, from.size(), to);
                put(object, path, changed);
                if (is_right(objects)) return objects;
            }
            put(object, path, old);
        }
    }
    return {};
}

void take_over(Node& all, const Objects& objects) {
    for (const auto& object : objects) put(all, Path{object.key}, object);
}

// What a pooler opens to its server is in a budget's row, and nowhere else.
std::vector<audit::Stated> counts_stated(const Objects& objects, const audit::Options& options,
                                         const audit::Workload& workload) {
    auto found = audit::stated_settings(objects, options);
    if (workload.product() != audit::Product::pgbouncer) return found;
    for (const auto& budget : audit::audit_objects(objects, options).budgets) {
        for (const auto& row : budget.rows) {
            const auto add = [&](Setting setting, const audit::Figure& figure) {
                const audit::Stated stated{
                    workload.name(), row.container, setting, figure.setting, std::to_string(figure.value.value_or(0)),
                    figure.where};
                const auto is_listed = [&](const audit::Stated& one) {
                    return one.workload == stated.workload && one.key == stated.key;
                };
                if (row.workload_index == workload.index && figure.origin == audit::Origin::stated &&
                    std::ranges::none_of(found, is_listed))
                    found.push_back(stated);
            };
            for (const auto& part : row.parts) add(Setting::pool_size, part);
            add(Setting::pool_overflow, row.overflow);
        }
    }
    return found;
}

bool is_variable_name(const std::string& key) {
    return !key.empty() && key.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string::npos;
}

}  // namespace

void set_variable(Node& all, const Neighbourhood& near, const std::string& container, const std::string& name,
                  const std::string& value) {
    const auto variable = yaml::from_json({{"name", name}, {"value", value}}, {});
    set_field(all, near, Part::container, container, Path{"env", Item{name}}, variable);
}

std::vector<ObjectRef> set_count(Node& all, const Neighbourhood& near, const NewValue& change) {
    const auto& workload = near.workload();
    if (workload.is("Pooler") && !change.key.empty()) {  // CloudNativePG's.
        put(all, Path{workload.object->root.key(), "spec", "pgbouncer", "parameters", change.key},
            text_node(change.to));
        return {};
    }
    const auto& options = near.model().options;
    const auto before = counts_stated(near.objects(), options, workload);
    const auto is_meant = [&](const audit::Stated& stated) {
        return stated.workload == workload.name() && stated.setting == change.setting &&
               manifest::one_of(change.container, {"", stated.container}) &&
               manifest::one_of(change.key, {"", stated.key});
    };
    if (std::ranges::count_if(before, is_meant) > 1)
        throw Declined(fmt::format("{} has several settings that this may mean.", workload.name()));
    const auto stated = std::ranges::find_if(before, is_meant);
    if (stated == before.end() || !stated->where.file) {
        const auto& key = stated == before.end() ? change.key : stated->key;
        if (!is_variable_name(key))
            throw Declined(fmt::format("The manifests of {} do not state this, and no variable is known to set it.",
                                       workload.name()));
        set_variable(all, near, stated == before.end() ? change.container : stated->container, key, change.to);
        return {};
    }
    if (stated->value == change.to) return {};

    std::vector<audit::Stated> after;
    const auto is_right = [&](const Objects& objects) {
        after = counts_stated(objects, options, workload);
        return std::ranges::any_of(
            after, [&](const auto& one) { return one.is_same_setting(*stated) && one.value == change.to; });
    };
    const auto objects =
        with_value_swapped(near.objects(), workload.object->root.key(), stated->value, change.to, is_right);
    if (!objects)
        throw Declined(fmt::format("{} of {} is not written out in the manifests. It may be encoded in a Secret.",
                                   stated->key, workload.name()));
    take_over(all, *objects);
    std::vector<ObjectRef> others;
    for (const auto& other : near.model().workloads) {
        const auto has_changed = [&](const audit::Stated& old) {
            return old.workload == other.name() && std::ranges::none_of(after, [&](const audit::Stated& one) {
                       return one.is_same_setting(old) && one.value == old.value;
                   });
        };
        if (&other != &workload && std::ranges::any_of(before, has_changed))
            others.push_back({other.object->kind, near.subject().name_space, other.name()});
    }
    return others;
}

void set_redis_setting(Node& all, const Neighbourhood& near, const audit::Workload& server, const std::string& key,
                       const std::string& value) {
    const auto& container = *server.redis_server();
    const auto old = container.server_setting(key).and_then(&manifest::Variable::value);
    if (!old) {
        const auto spec = joined(near.path_of(server.pod.node()), Path{"containers", Item{container.name}});
        if (std::ranges::contains(container.words, "-c"))
            throw Declined(fmt::format("A script starts {}, and does not set {}.", server.name(), key));
        const bool has_only_command = container.has_command && !node_at(all, spec)["args"];
        for (const auto& word : {"--" + key, value})
            put(all, joined(spec, Path{has_only_command ? "command" : "args", list_end}), text_node(word));
        return;
    }
    const auto is_right = [&](const Objects& objects) {
        const audit::Model model(objects, near.model().options);
        const auto* again = model.workloads.at(server.index).redis_server();
        return again != nullptr && again->server_setting(key).and_then(&manifest::Variable::value) == value;
    };
    const auto objects = with_value_swapped(near.objects(), server.object->root.key(), *old, value, is_right);
    if (!objects) throw Declined(fmt::format("{} of {} is not written out in the manifests.", key, server.name()));
    take_over(all, *objects);
}

void set_pre_stop(Node& all, const Neighbourhood& near, const std::string& container, const std::string& seconds) {
    const auto& workload = near.workload();
    const auto& named = container_named(workload, container);
    const auto set = [&](Steps path, const Node& value) {
        set_field(all, near, Part::container, container, joined(keys_of("lifecycle.preStop"), path), value);
    };
    auto hook = workload.object->spec()["preStopHook"].node();
    for (const auto* list : {"containers", "initContainers"}) {
        if (const auto& found = node_at(workload.pod.node(), Path{list, Item{named.name}, "lifecycle", "preStop"}))
            hook = found;
    }
    auto command = hook["exec"]["command"];
    if (!command && named.pre_stop.sleep) return set(keys_of("sleep.seconds"), plain_node(seconds));
    bool follows_sleep = false;
    for (auto& word : command.children) {
        const auto sleep = follows_sleep ? 0 : word.text.find("sleep");
        if (sleep == std::string::npos || !named.pre_stop.sleep) continue;
        const auto old = std::to_string(*named.pre_stop.sleep);
        const auto at = word.text.find(old, sleep);
        follows_sleep = true;
        if (at == std::string::npos) continue;
        word.text.replace(at, old.size(), seconds);
        return set(keys_of("exec.command"), command);
    }
    throw Declined(
        fmt::format("{} has a preStop hook that is no sleep, and a container has only one.", workload.name()));
}

}  // namespace peakproof::patch
