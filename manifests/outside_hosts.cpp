#include "manifests/outside_hosts.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "manifests/environment.hpp"
#include "manifests/host_scanner.hpp"
#include "manifests/names.hpp"
#include "model/scenario/addresses.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::manifest {
namespace {

const std::string& name_of_object(const yaml::Node& object) {
    return object["metadata"]["name"].text;
}

bool is_store(const yaml::Node& object) {
    return one_of(object["kind"].text, {"ConfigMap", "Secret"});
}

// A nais Application's spec is both its pod and its container.
bool is_nais_spec(const yaml::Node& node) {
    return node.key == "spec" && node["image"].kind == yaml::Node::Kind::scalar;
}

/// Wherever they lie, so that a CronJob's and a custom resource's are found too.
void collect_pods(const yaml::Node& node, std::vector<const yaml::Node*>& pods) {
    if (node["containers"].kind == yaml::Node::Kind::sequence || is_nais_spec(node)) return pods.push_back(&node);
    for (const auto& child : node.children) collect_pods(child, pods);
}

std::vector<const yaml::Node*> pods_of(const yaml::Node& object) {
    std::vector<const yaml::Node*> pods;
    collect_pods(object["spec"], pods);
    return pods;
}

/// The ConfigMap or Secret that a field such as `secretKeyRef` or a volume's `configMap` names.
std::optional<Reference> store_named_by(const yaml::Node& field) {
    const bool secret = one_of(field.key, {"secretRef", "secretKeyRef", "secret"});
    if (!secret && !one_of(field.key, {"configMapRef", "configMapKeyRef", "configMap", "configmap"})) return {};
    const auto name = field.text + field["name"].text + field["secretName"].text;
    if (name.empty()) return {};
    return Reference{secret ? "Secret" : "ConfigMap", name};
}

void collect_store_fields(const yaml::Node& node, std::vector<const yaml::Node*>& fields) {
    if (store_named_by(node)) return fields.push_back(&node);
    for (const auto& child : node.children) collect_store_fields(child, fields);
}

std::vector<const yaml::Node*> store_fields_in(const yaml::Node& node) {
    std::vector<const yaml::Node*> fields;
    collect_store_fields(node, fields);
    return fields;
}

// A run puts every object in its own namespace, over any that is there.
std::vector<yaml::Node> stores_in_one_namespace(const std::vector<yaml::Node>& objects,
                                                const std::vector<yaml::Node>& present) {
    std::map<std::pair<std::string, std::string>, yaml::Node> stores;
    for (const auto* list : {&present, &objects}) {
        for (const auto& object : *list | std::views::filter(is_store)) {
            if (name_of_object(object).empty()) continue;
            auto& copy = stores[{object["kind"].text, name_of_object(object)}] = object;
            std::erase_if(copy.find("metadata")->children, [](const yaml::Node& field) { return field.key != "name"; });
        }
    }
    return stores | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

std::string content_of(const std::string& kind, const yaml::Node& section, const yaml::Node& entry) try {
    const bool encoded = section.key == "binaryData" || (kind == "Secret" && section.key == "data");
    auto content = encoded ? from_base64(entry.text) : entry.text;
    return content.contains('\0') ? "" : content;
} catch (const BadInput&) {
    return {};  // A placeholder, or encrypted.
}

constexpr std::size_t longest_reference = 512;

/// What NAME, env:NAME, NAME:-default or NAME:default stands for. A password is never filled in.
std::string value_of_reference(std::string_view reference, const Container& container) {
    if (reference.starts_with("env:")) reference.remove_prefix(4);
    const std::string name(reference.substr(0, reference.find(':')));
    const auto fallback = reference.substr(name.size());
    std::optional<std::string> value;
    if (const auto found = container.env.find(name); found != container.env.end()) {
        value = found->second.value;
    } else if (!fallback.empty()) {
        value = fallback.substr(fallback.starts_with(":-") ? 2 : 1);
    }
    if (!value || Name(name).ends_with({"password", "pass", "pwd", "token", "secret", "key"})) return {unknown_part};
    return value->substr(0, longest_reference);
}

/// Fills in $(NAME), ${NAME} and $NAME, as the kubelet, a shell or the application will.
std::string with_variables(std::string_view text, const Container& container) {
    std::string filled;
    for (auto dollar = text.find('$'); dollar != std::string_view::npos; dollar = text.find('$')) {
        filled += text.substr(0, dollar);
        text.remove_prefix(dollar + 1);
        const auto near = text.substr(0, longest_reference);
        const auto close = near.find_first_of(")}");
        const bool bracketed = near.find_first_of("({") == 0 && close != std::string_view::npos;
        const auto reference = bracketed
                                   ? near.substr(1, close - 1)
                                   : near.substr(0, near.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
        // Such as "$schema", or a shell's $(command).
        if (reference.empty() || reference.contains(' ')) {
            filled += '$';
            continue;
        }
        text.remove_prefix(reference.size() + (bracketed ? 2 : 0));
        filled += value_of_reference(reference, container);
    }
    return filled.append(text);
}

// Every pod is given the API server and DNS. A name whose end or namespace is unknown may well be inside.
bool needs_no_leave(const std::string& host) {
    const auto labels = split(host.substr(0, host.find(".svc")), '.');
    if (host.contains(unknown_part) && (labels.size() < 3 || host.contains(".svc"))) return true;
    return host.ends_with(unknown_part) || labels == std::vector<std::string>{"kubernetes", "default"} ||
           labels == std::vector<std::string>{"kube-dns", "kube-system"};
}

std::string external_name_of(const yaml::Node& service) {
    return canonical_host(service["spec"]["externalName"].text);
}

class OutsideHostFinder {
public:
    OutsideHostFinder(const std::vector<yaml::Node>& objects, const std::string& name_space,
                      const std::vector<yaml::Node>& present)
        : objects_(objects),
          services_(objects, name_space, present),
          stores_(stores_in_one_namespace(objects, present)),
          inventory_(stores_, one_namespace_) {}

    std::vector<OutsideHost> find() && {
        for (const auto& object : objects_) {
            const OutsideHost place{.kind = object["kind"].text, .name = name_of_object(object)};
            if (place.kind == "Service") {
                add(at(place, HostSetting::service, object["spec"]["externalName"]), {external_name_of(object)});
            }
            for (const auto* pod : pods_of(object)) read_pod(place, *pod);
        }
        return std::move(found_);
    }

private:
    static OutsideHost at(OutsideHost place, HostSetting type, const yaml::Node& field) {
        place.type = type;
        place.setting = field.key;
        place.where = field.where;
        return place;
    }

    void read_pod(const OutsideHost& place, const yaml::Node& pod) {
        aliased_.clear();
        for (const auto& alias : pod["hostAliases"].children) {
            add(at(place, HostSetting::host_alias, pod["hostAliases"]), {lower(alias["ip"].text)});
            for (const auto& name : alias["hostnames"].children) aliased_.insert(lower(name.text));
        }
        for (const auto& volume : pod["volumes"].children)
            add(at(place, HostSetting::volume, volume["nfs"]), {lower(volume["nfs"]["server"].text)});
        if (!pod["containers"]) read_container(place, pod, pod);
        for (const auto* list : {"initContainers", "containers"}) {
            for (const auto& spec : pod[list].children) {
                auto inner = place;
                inner.container = spec["name"].text;
                inner.is_init_container = pod[list].key == "initContainers";
                read_container(inner, spec, pod);
            }
        }
        aliased_.clear();
    }

    void read_container(const OutsideHost& place, const yaml::Node& spec, const yaml::Node& pod) {
        Container container;
        read_environment(container, Field(spec), one_namespace_, inventory_);
        for (const auto& [name, variable] : container.env) {
            auto setting = place;
            setting.setting = name;
            setting.stored_in = variable.from;
            setting.where = variable.where;
            add(setting, hosts_in_variable(name, with_variables(variable.value.value_or(""), container)));
        }
        const auto in_command = hosts_in_words({&spec["command"]}, container);
        add(at(place, HostSetting::command, spec["command"]), in_command);
        auto in_arguments = hosts_in_words({&spec["command"], &spec["args"]}, container);
        std::erase_if(in_arguments, [&](const auto& host) { return std::ranges::contains(in_command, host); });
        add(at(place, HostSetting::command, spec["args"]), in_arguments);
        read_probes(place, spec, container);
        read_mounts(place, spec, pod, container);
    }

    void read_probes(const OutsideHost& place, const yaml::Node& spec, const Container& container) {
        const auto& hooks = spec["lifecycle"];
        for (const auto* action : {&spec["startupProbe"], &spec["readinessProbe"], &spec["livenessProbe"],
                                   &hooks["postStart"], &hooks["preStop"]}) {
            auto hosts = hosts_in_words({&(*action)["exec"]["command"]}, container);
            for (const auto* handler : {"httpGet", "tcpSocket"})
                hosts.push_back(lower((*action)[handler]["host"].text));
            add(at(place, HostSetting::probe, *action), hosts);
        }
    }

    void read_mounts(const OutsideHost& place, const yaml::Node& spec, const yaml::Node& pod,
                     const Container& container) {
        for (const auto* field : store_fields_in(spec["filesFrom"])) read_files(place, *field, "", container);
        for (const auto& mount : spec["volumeMounts"].children) {
            for (const auto& volume : pod["volumes"].children) {
                if (volume["name"].text != mount["name"].text) continue;
                for (const auto* field : store_fields_in(volume))
                    read_files(place, *field, mount["subPath"].text, container);
            }
        }
    }

    static std::vector<std::string> hosts_in_words(std::initializer_list<const yaml::Node*> lists,
                                                   const Container& container) {
        std::vector<std::string> words;
        for (const auto* list : lists) {
            for (const auto& word : list->children) words.push_back(with_variables(word.text, container));
        }
        return hosts_in_command(words);
    }

    void read_files(const OutsideHost& place, const yaml::Node& source, const std::string& only_path,
                    const Container& container) {
        const auto store = *store_named_by(source);
        const auto object = std::ranges::find_if(stores_, [&](const yaml::Node& each) {
            return each["kind"].text == store.kind && name_of_object(each) == store.name;
        });
        if (object == stores_.end()) return;
        for (const auto* section : {"data", "stringData", "binaryData"}) {
            for (const auto& entry : (*object)[section].children) {
                const auto path = mounted_path(source["items"], entry.key);
                if (path.empty() || (!only_path.empty() && path != only_path && !path.starts_with(only_path + "/")))
                    continue;
                auto file = at(place, HostSetting::file, entry);
                file.stored_in = {store.kind, store.name, entry.key};
                const auto content = with_variables(content_of(store.kind, (*object)[section], entry), container);
                add(file, hosts_in_file(entry.key, content));
            }
        }
    }

    static std::string mounted_path(const yaml::Node& items, const std::string& key) {
        for (const auto& item : items.children) {
            if (item["key"].text == key) return item["path"].text;
        }
        return items.children.empty() ? key : "";
    }

    void add(const OutsideHost& place, const std::vector<std::string>& hosts) {
        for (const auto& host : hosts) {
            auto found = place;
            found.host = host;
            if (follow_services(found)) found_.push_back(std::move(found));
        }
    }

    /// Whether the host is outside, once ExternalName Services have been followed.
    bool follow_services(OutsideHost& found) const {
        for (std::set<std::string> passed; passed.insert(found.host).second;) {
            if (found.host.empty() || is_loopback(found.host) || aliased_.contains(found.host)) return false;
            const auto name = services_.named_by(found.host);
            if (name.empty()) return !needs_no_leave(found.host);
            const auto* service = services_.find(name);
            if (service == nullptr) return false;
            if (found.through.empty()) found.through = name;
            found.host = external_name_of(*service);
            // Its endpoints are written by hand, and may be anywhere.
            if (found.host.empty() && (*service)["spec"]["selector"].children.empty()) {
                found.host = name;
                return true;
            }
        }
        return false;
    }

    const std::string one_namespace_ = "default";
    const std::vector<yaml::Node>& objects_;
    OwnServices services_;
    std::vector<yaml::Node> stores_;
    Inventory inventory_;
    std::set<std::string> aliased_;  ///< By the hostAliases of the pod in hand.
    std::vector<OutsideHost> found_;
};

}  // namespace

OwnServices::OwnServices(const std::vector<yaml::Node>& objects, std::string name_space,
                         const std::vector<yaml::Node>& present)
    : name_space_(std::move(name_space)) {
    for (const auto* list : {&present, &objects}) {
        for (const auto& object : *list) {
            if (object["kind"].text == "Service" && !object["apiVersion"].text.contains('/'))
                services_[name_of_object(object)] = &object;
        }
    }
}

std::string OwnServices::named_by(const std::string& host) const {
    if (auto service = service_named_by(host, name_space_); !service.empty()) return service;
    if (!host.contains('.')) return {};
    const auto parent = host.substr(host.find('.') + 1);
    const auto service = service_named_by(parent, name_space_);
    const auto* object = find(service);
    const bool has_pod_names = object != nullptr && (*object)["spec"]["clusterIP"].text == "None";
    return has_pod_names || parent.contains(".svc") ? service : "";
}

const yaml::Node* OwnServices::find(const std::string& name) const {
    const auto found = services_.find(name);
    return found != services_.end() ? found->second : nullptr;
}

std::string OutsideHost::place() const {
    const auto inside =
        container.empty() ? "" : fmt::format(", {}container {}", is_init_container ? "init " : "", container);
    return fmt::format("{} {}{}: {}{}{}", kind, name, inside, type == HostSetting::file ? "the file " : "", setting,
                       stored_in.name.empty() ? "" : " (from " + stored_in.title() + ")");
}

std::vector<OutsideHost> outside_hosts(const std::vector<yaml::Node>& objects, const std::string& name_space,
                                       const std::vector<yaml::Node>& present) {
    return OutsideHostFinder(objects, name_space, present).find();
}

std::vector<Reference> stores_needed_by(const yaml::Node& object) {
    std::vector<Reference> needed;
    for (const auto* pod : pods_of(object)) {
        for (const auto* field : store_fields_in(*pod)) {
            if (yaml::is_true((*field)["optional"].text)) continue;
            auto store = *store_named_by(*field);
            store.key = (*field)["key"].text;
            needed.push_back(store);
            for (const auto& item : (*field)["items"].children)
                needed.push_back({store.kind, store.name, item["key"].text});
        }
    }
    return needed;
}

std::vector<Reference> stores_not_among(const std::vector<yaml::Node>& objects) {
    std::set<std::string> known;
    for (const auto& object : objects) known.insert(Reference{object["kind"].text, name_of_object(object)}.title());
    std::vector<Reference> missing;
    for (const auto& object : objects) {
        for (const auto* pod : pods_of(object)) {
            for (const auto* field : store_fields_in(*pod)) {
                if (auto store = *store_named_by(*field); known.insert(store.title()).second)
                    missing.push_back(std::move(store));
            }
        }
    }
    return missing;
}

}  // namespace peakproof::manifest
