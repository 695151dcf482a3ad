#include "harness/init/outside_servers.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "checks/audit/data_sources.hpp"
#include "manifests/names.hpp"
#include "manifests/server_url.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using audit::Workload;
using manifest::Name;
using Variables = Replacements::Variables;
using VariablesByObject = std::map<std::string, Variables>;

std::string patch_target(const Workload& workload) {
    return workload.object->kind + "/" + workload.name();
}

// A patch sets the variables of a pod template's first container.
bool can_patch(const Workload& workload, const manifest::Container& container) {
    return workload.object->spec()["template"].given() && &container == &workload.containers.front();
}

bool has_service(const audit::Model& model, const std::string& host) {
    return std::ranges::contains(model.inventory.of_kind("Service"), host.substr(0, host.find('.')),
                                 &manifest::Object::name);
}

// Unlike kafka.example.com, which only begins as the Service kafka does.
bool names_service(const audit::Model& model, const std::string& host) {
    const auto labels = split(host, '.');
    if (!std::ranges::contains(labels, "svc") && labels.size() > 2) return false;
    return has_service(model, host) || (labels.size() > 1 && has_service(model, labels[1]));
}

// Such as a pool's size. Those about the old server, and any that could be a secret, are left behind.
std::vector<std::string> lasting_parameters(std::string_view url) {
    std::vector<std::string> kept;
    if (!url.contains('?')) return kept;
    for (const auto& parameter : split(url.substr(url.rfind('?') + 1), '&')) {
        const auto name = parameter.substr(0, parameter.find('='));
        const auto value = parameter.substr(parameter.find('=') + 1);
        if (!Name(name).starts_with({"ssl", "user", "host", "port", "dbname"}) &&
            manifest::safe_to_show(name, value) == value)
            kept.push_back(parameter);
    }
    return kept;
}

Variables login_to_throwaway(const manifest::Container& container, const audit::DataSource& source,
                             const std::string& server) {
    Variables variables;
    for (const auto& [text, variable] : container.env) {
        const Name name(text);
        if (name.is_about_sql() && name.ends_with({"user", "username"})) variables[text] = throwaway_user;
        if (name.is_about_sql() && name.ends_with({"password"})) variables[text] = throwaway_password;
    }
    const auto& scheme = source.address.scheme;
    auto parameters = lasting_parameters(*source.variable.value);
    std::string login;
    if (!scheme.starts_with("jdbc:")) {
        login = fmt::format("{}:{}@", throwaway_user, throwaway_password);
    } else if (variables.size() < 2) {
        parameters.push_back(fmt::format("user={}&password={}", throwaway_user, throwaway_password));
    }
    variables[source.variable.name] = fmt::format("{}://{}{}/{}{}{}", scheme, login, server, throwaway_database,
                                                  parameters.empty() ? "" : "?", fmt::join(parameters, "&"));
    return variables;
}

std::optional<VariablesByObject> lead_to_database(const audit::Model& model, const SurveyedDatabase& database) {
    const auto& hosts = database.budget->hosts;
    if (database.server != nullptr || hosts.size() != 1 || has_service(model, database.name)) return {};
    VariablesByObject changes;
    for (const auto& row : database.budget->rows) {
        const auto& workload = model.workloads[row.workload_index];
        if (workload.containers.empty() || changes.contains(patch_target(workload))) return {};
        const auto& container = workload.containers.front();
        const auto sources = audit::data_sources(container);
        if (sources.size() != 1 || !can_patch(workload, container)) return {};
        const auto& [address, variable] = sources.front();
        if (address.host != hosts.front() || !address.scheme.contains("postgres") || variable.is_secret() ||
            !container.env.contains(variable.name) || container.env.at(variable.name).value != variable.value)
            return {};
        changes[patch_target(workload)] = login_to_throwaway(container, sources.front(), database.name);
    }
    return changes;
}

std::optional<VariablesByObject> lead_to_kafka(const audit::Model& model, const Survey& found) {
    if (found.consumers.empty()) return {};
    const auto& brokers = found.consumers.front().second.brokers;
    const auto scales_on_lag = [](const auto& member) { return member.second.lag != nullptr; };
    if (brokers.empty() || has_service(model, manifest::host_in(brokers)) ||
        has_service(model, manifest::host_in(throwaway_brokers)) || std::ranges::any_of(found.consumers, scales_on_lag))
        return {};
    VariablesByObject changes;
    for (const auto& workload : model.workloads) {
        for (const auto& container : workload.containers) {
            for (const auto& [name, variable] : container.env) {
                // The throwaway broker has no TLS and no logins.
                if (Name(name).contains({"kafka"}) && Name(name).contains({"sasl", "ssl", "securityprotocol"}))
                    return {};
                if (variable.value != brokers) continue;
                if (!can_patch(workload, container)) return {};
                changes[patch_target(workload)][name] = throwaway_brokers;
            }
        }
    }
    return changes;
}

// Of a URL, a connection string, a list such as "a:9092,b:9092", or a variable that is named for a host.
std::string host_named_by(const std::string& name, const std::string& value) {
    if (const auto address = manifest::parse_address(value)) return address->host;
    const auto first = value.substr(0, value.find(','));
    const auto host = manifest::host_in(first);
    const bool has_port = first.contains(':') && manifest::whole_number(first.substr(first.find(':') + 1)).has_value();
    const bool is_address = Name(name).ends_with({"host", "hostname"}) || has_port;
    return is_address && !looks_secret(name) ? host : "";
}

bool may_be_outside(const std::string& host) {
    return host.contains('.') && host != "0.0.0.0" && !host.starts_with("127.");
}

}  // namespace

std::vector<OutsideAddress> addresses_left_outside(const audit::Model& model, const Replacements& replacements) {
    std::vector<OutsideAddress> left;
    for (const auto& workload : model.workloads) {
        const auto patch = replacements.variables.find(patch_target(workload));
        for (const auto& container : workload.containers) {
            for (const auto& [name, variable] : container.env) {
                if (patch != replacements.variables.end() && can_patch(workload, container) &&
                    patch->second.contains(name))
                    continue;
                const auto host = host_named_by(name, variable.value.value_or(""));
                if (may_be_outside(host) && !names_service(model, host))
                    left.push_back({workload.name(), name, variable.is_secret() ? "a host in a Secret" : host});
            }
        }
    }
    return left;
}

Replacements replace_outside_servers(const audit::Model& model, const Survey& found) {
    Replacements replacements;
    const auto take = [&](const std::optional<VariablesByObject>& changes) {
        if (!changes) return false;
        for (const auto& [object, variables] : *changes) replacements.variables[object].insert_range(variables);
        return true;
    };
    for (const auto& database : found.databases) {
        if (take(lead_to_database(model, database))) replacements.databases.insert(database.name);
    }
    replacements.kafka = take(lead_to_kafka(model, found));
    return replacements;
}

}  // namespace peakproof
