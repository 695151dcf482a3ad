#include "harness/init/outside_servers.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include <fmt/ranges.h>

#include "harness/init/scaler_addresses.hpp"
#include "manifests/environment.hpp"
#include "manifests/host_scanner.hpp"
#include "manifests/names.hpp"
#include "manifests/outside_hosts.hpp"
#include "manifests/server_url.hpp"
#include "model/scenario/objects.hpp"
#include "model/scenario/throwaway.hpp"

namespace peakproof {
namespace {

using manifest::Variable;

/// A container, or else a ConfigMap or a Secret, whose entries may be read as files or by an autoscaler.
struct ServerClient {
    std::string object;     ///< KIND/NAME
    std::string container;  ///< Empty for a ConfigMap or a Secret.
    bool is_first = false;
    bool finishes = false;  ///< An init container, or one of a Job.
    Environment environment;
    std::vector<ServerAddress> addresses;

    std::string title() const { return is_first ? object : fmt::format("{} ({})", object, container); }
};

std::deque<ServerClient> clients_among(const std::vector<yaml::Node>& objects, const manifest::Inventory& inventory) {
    std::deque<ServerClient> clients;
    const auto add = [&](ServerClient client) -> ServerClient& {
        auto& added = clients.emplace_back(std::move(client));
        added.addresses = server_addresses(added.environment);
        return added;
    };
    for (const auto& object : objects) {
        const auto* spec = pod_spec_of(object);
        if (spec == nullptr || inventory.all().empty()) continue;
        const manifest::Field pod(*spec);
        const auto& stated = object["metadata"]["namespace"].text;
        const auto& name_space = stated.empty() ? inventory.all().front().name_space : stated;
        const bool is_job = manifest::one_of(object["kind"].text, {"Job", "Pod"});
        for (auto&& [index, container] : std::views::enumerate(read_containers(pod, name_space, inventory)))
            add({kind_and_name(object), container.name, index == 0, is_job, std::move(container.env)});
        for (auto& container : read_init_containers(pod, name_space, inventory))
            add({kind_and_name(object), container.name, false, true, std::move(container.env)});
    }
    for (const auto& holder : inventory.all()) {
        if (!manifest::one_of(holder.kind, {"ConfigMap", "Secret"})) continue;
        for (const auto& setting : stored_settings(holder)) {
            if (manifest::parse_address(setting.value.value_or("")))
                add({.object = holder.kind + "/" + holder.name, .environment = {{setting.name, setting}}});
        }
    }
    return clients;
}

// A replica, or the way round a pooler that migrations take, must show the same tables as the server beside it.
bool is_side_door(const ServerClient& client, const ServerAddress& address) {
    const manifest::Name name(address.variable->name);
    return address.kind == ServerKind::postgres &&
           (client.finishes || client.container.empty() ||
            name.contains({"migrat", "flyway", "liquibase", "replica"}) ||
            name.has_word({"direct", "read", "reader", "readonly", "ro", "unpooled"}));
}

bool can_name_service(const std::string& label) {
    constexpr std::size_t longest = 40;  // Leaves room for the suffixes of its pods and volumes.
    return !label.empty() && label.size() <= longest && std::isalpha(static_cast<unsigned char>(label[0])) != 0 &&
           !label.ends_with('-');
}

class ServerReplacer {
public:
    ServerReplacer(const std::vector<yaml::Node>& objects, const audit::Model& model, const std::string& name_space)
        : objects_(objects),
          model_(model),
          services_(objects, name_space),
          clients_(clients_among(objects, model.inventory)) {}

    Replacements replace() && {
        // The main doors first, so that a side door finds its server.
        for (const bool side_doors : {false, true}) {
            for (const auto& client : clients_) {
                for (const auto& address : client.addresses) {
                    if (is_side_door(client, address) == side_doors) lead_away(client, address);
                }
            }
        }
        for (const auto& object : objects_) lead_scaler_away(object);
        for (const auto& service : bypassed_) patch_for("Service/" + service).patch.remove = true;
        return std::move(found_);
    }

private:
    using ServerKey = std::pair<ServerKind, std::string>;

    /// Where an address really leads, unless the manifests hold that server.
    std::optional<std::string> outside_host(const ServerAddress& address) const {
        if (address.kind == ServerKind::other_sql || manifest::is_loopback(address.host)) return {};
        if (address.host.empty()) return holds(address.kind) ? std::nullopt : std::optional("");
        const auto* service = services_.find(services_.named_by(address.host));
        if (service == nullptr) return address.host;
        if (const auto& external = (*service)["spec"]["externalName"]) return manifest::lower(external.text);
        return (*service)["spec"]["selector"].children.empty() ? std::optional(address.host) : std::nullopt;
    }

    bool holds(ServerKind kind) const {
        return std::ranges::any_of(model_.workloads, [&](const audit::Workload& workload) {
            if (kind == ServerKind::postgres) return workload.postgres_server() != nullptr;
            if (kind == ServerKind::redis) return workload.redis_server() != nullptr;
            return workload.is("StatefulSet") && workload.name().contains("kafka");
        });
    }

    bool is_taken(const std::string& name) const {
        const auto has_it = [&](const audit::Workload& workload) { return workload.name() == name; };
        return services_.find(name) != nullptr || std::ranges::any_of(model_.workloads, has_it) ||
               std::ranges::contains(found_.servers, name, &ThrowawayServer::name);
    }

    std::string free_name(ServerKind kind, const std::string& shown_host) const {
        const std::string plain = kind == ServerKind::redis ? "redis" : "postgres";
        auto base = shown_host.substr(0, shown_host.find('.'));
        if (!can_name_service(base) || base == "kafka") base = plain;
        if (is_taken(base) && base != plain) base += "-" + plain;
        auto name = base;
        for (int number = 2; is_taken(name); ++number) name = fmt::format("{}-{}", base, number);
        return name;
    }

    std::optional<std::size_t> server_beside(const ServerAddress& address) const {
        for (const auto& [index, server] : std::views::enumerate(found_.servers)) {
            if (server.kind == address.kind && std::ranges::contains(server.databases, address.database))
                return static_cast<std::size_t>(index);
        }
        return {};
    }

    /// Null if the address stays as it is.
    ThrowawayServer* server_for(const ServerAddress& address, bool may_share) {
        const auto host = outside_host(address);
        if (!host) return nullptr;
        const bool is_kafka = address.kind == ServerKind::kafka;
        const auto shown =
            address.variable->value.value_or("").contains(address.host) && !address.variable->is_secret() ? *host : "";
        // A scenario has one set of brokers, under a fixed name.
        const ServerKey key{address.kind, is_kafka ? "" : *host};
        if (!by_host_.contains(key)) {
            const auto name = is_kafka ? manifest::host_in(throwaway_brokers) : free_name(address.kind, shown);
            if (is_taken(name)) return nullptr;
            const auto shared = may_share ? server_beside(address) : std::nullopt;
            by_host_[key] = shared.value_or(found_.servers.size());
            if (!shared) found_.servers.push_back({address.kind, name});
        }
        if (const auto service = services_.named_by(address.host); services_.find(service) != nullptr)
            bypassed_.insert(service);
        auto& server = found_.servers[by_host_.at(key)];
        if (!shown.empty()) server.replaces.insert(shown);
        return &server;
    }

    static std::string database_on(ThrowawayServer& server, const std::string& old_name) {
        auto& known = server.databases;
        if (old_name.empty() || manifest::is_placeholder(old_name)) return ThrowawayServer::database_name(0);
        if (!std::ranges::contains(known, old_name)) known.push_back(old_name);
        return ThrowawayServer::database_name(
            static_cast<std::size_t>(std::ranges::find(known, old_name) - known.begin()));
    }

    // A login that also serves a server which stays, stays.
    bool is_shared_with_kept(const ServerClient& client, const Variable& variable) const {
        return std::ranges::any_of(client.addresses, [&](const ServerAddress& other) {
            return std::ranges::contains(other.companions, &variable) && !outside_host(other);
        });
    }

    void lead_away(const ServerClient& client, const ServerAddress& address) {
        if (client.container.empty() && (address.host.empty() || is_patched(address.variable->from))) return;
        auto* server = server_for(address, is_side_door(client, address));
        if (server == nullptr) return;
        server->has_migration |= client.finishes;
        const auto database = database_on(*server, address.database);
        for (const auto& [name, value] : settings_for_throwaway(address, server->name, database)) {
            const auto found = client.environment.find(name);
            if (found == client.environment.end()) {
                set(client, {name}, value);
            } else if (found->second.value != value && !is_shared_with_kept(client, found->second)) {
                set(client, found->second, value);
            }
        }
        if (address.host.empty())
            found_.to_do.push_back(fmt::format("{}: the manifests do not show {}, so its patch is a guess",
                                               client.title(), address.variable->name));
        if (const auto missing = left_to_tell(address, database); !missing.empty())
            found_.to_do.push_back(fmt::format("{}: {} now leads to {}, and no variable gives it this: {}",
                                               client.title(), address.variable->name, server->name, missing));
    }

    void lead_scaler_away(const yaml::Node& object) {
        const auto triggers = triggers_led_away(object, [&](const ServerAddress& address) {
            auto* server = server_for(address, address.kind == ServerKind::postgres);
            return server == nullptr ? std::nullopt
                                     : std::optional(std::pair(server->name, database_on(*server, address.database)));
        });
        if (!triggers) {
            found_.to_do.push_back(fmt::format("{}: {}", kind_and_name(object), triggers.error()));
        } else if (!triggers->empty()) {
            patch_for(kind_and_name(object)).patch.spec = yaml::from_json(json::object{{"triggers", *triggers}}, {});
        }
    }

    ExplainedPatch& patch_for(const std::string& object, const std::string& container = {}) {
        const auto found = std::ranges::find_if(found_.patches, [&](const ExplainedPatch& one) {
            return one.patch.object == object && one.patch.in_container == container;
        });
        if (found != found_.patches.end()) return *found;
        return found_.patches.emplace_back(Patch{.object = object, .in_container = container});
    }

    bool is_patched(const manifest::Reference& entry) const {
        return std::ranges::any_of(found_.patches, [&](const ExplainedPatch& one) {
            return one.patch.object == entry.kind + "/" + entry.name && one.patch.data[entry.key];
        });
    }

    // Where the value is stored, so that it reaches every reader; in the container, if two need different values there.
    void set(const ServerClient& client, const Variable& variable, const std::string& value) {
        const auto& from = variable.from;
        if (std::ranges::contains(model_.inventory.of_kind(from.kind), from.name, &manifest::Object::name)) {
            auto& [patch, readers] = patch_for(from.kind + "/" + from.name);
            patch.data.kind = yaml::Node::Kind::map;
            if (!patch.data[from.key])
                patch.data.children.emplace_back(yaml::from_json(json::value(value), {})).key = from.key;
            if (patch.data[from.key].text == value) {
                if (!client.container.empty()) readers.insert(client.title());
                return;
            }
        }
        patch_for(client.object, client.is_first ? "" : client.container).patch.env[variable.name] = value;
    }

    const std::vector<yaml::Node>& objects_;
    const audit::Model& model_;
    manifest::OwnServices services_;
    std::deque<ServerClient> clients_;
    std::map<ServerKey, std::size_t> by_host_;  ///< The place in `servers`.
    std::set<std::string> bypassed_;            ///< Services that only led outside.
    Replacements found_;
};

}  // namespace

std::string ThrowawayServer::database_name(std::size_t index) {
    return index == 0 ? std::string(throwaway_database) : fmt::format("{}_{}", throwaway_database, index + 1);
}

const ThrowawayServer* Replacements::find(ServerKind kind, const std::string& name) const {
    const auto found = std::ranges::find(servers, name, &ThrowawayServer::name);
    return found != servers.end() && found->kind == kind ? &*found : nullptr;
}

std::vector<yaml::Node> Replacements::applied_to(std::vector<yaml::Node> objects) const {
    Findings findings;
    apply_patches({std::from_range, std::views::transform(patches, &ExplainedPatch::patch)}, objects, findings, {});
    findings.throw_if_any();
    return objects;
}

Replacements replace_outside_servers(const std::vector<yaml::Node>& objects, const audit::Model& model,
                                     const std::string& name_space) {
    return ServerReplacer(objects, model, name_space).replace();
}

}  // namespace peakproof
