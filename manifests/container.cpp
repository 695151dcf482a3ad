#include "manifests/container.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifests/environment.hpp"
#include "manifests/names.hpp"
#include "manifests/profiles.hpp"
#include "support/text.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::manifest {
namespace {

std::string command_line(const Field& command) {
    std::string line;
    for (const auto& word : command.items()) line += (line.empty() ? "" : " ") + word.text();
    return line;
}

std::optional<Probe> read_probe(const Field& container, std::string_view key) {
    const auto field = container[key];
    if (field.absent()) return {};
    // The API server reads 0 as "not set".
    const auto setting = [&](std::string_view name, std::int64_t fallback) {
        const auto value = field[name].count_or(fallback);
        return value == 0 ? fallback : value;
    };
    Probe probe{.delay = setting("initialDelaySeconds", 0),
                .period = setting("periodSeconds", 10),
                .timeout = setting("timeoutSeconds", 1),
                .failures = setting("failureThreshold", 3),
                .successes = setting("successThreshold", 1),
                .where = field.where()};
    for (const auto* handler : {"httpGet", "tcpSocket", "grpc", "exec"}) {
        const auto action = field[handler];
        if (!action.given()) continue;
        probe.handler = handler;
        probe.port = port_number(action["port"].text(), container);
        const auto port = action["port"];
        probe.lacks_port =
            port.given() && !port.unknown() && !whole_number(port.text()) && !has_named_port(container, port.text());
        probe.target = probe.handler == "httpGet" ? action["path"].text_or("/")
                                                  : command_line(action["command"]) + action["service"].text();
        for (const auto& header : action["httpHeaders"].items()) {
            if (lower(header["name"].text()) == "host") probe.host_header = header["value"].text();
        }
    }
    return probe;
}

PreStop read_pre_stop(const Field& hook) {
    if (hook.absent()) return {};
    if (const auto seconds = hook.at("sleep.seconds"); seconds.given())
        return {"sleep " + seconds.text(), seconds.count_or(0), hook.where()};
    PreStop pre_stop{command_line(hook.at("exec.command")), {}, hook.where()};
    const auto words = pieces(pre_stop.action, " ;&\n");
    const auto sleep = std::ranges::find_if(words, [](const std::string& word) { return word.ends_with("sleep"); });
    if (words.end() - sleep > 1) {
        pre_stop.sleep = whole_number(std::string_view(sleep[1]).substr(0, sleep[1].rfind('s')));
    } else if (words.size() == 3 && words[0].ends_with("nginx") && words[1] == "-s") {
        pre_stop.sleep = 0;  // nginx closes its listening sockets as soon as it is signalled.
    }
    if (words.empty()) pre_stop.action = "GET " + hook.at("httpGet.path").text();
    return pre_stop;
}

// A limit stands in for a missing request.
void read_resources(Container& container, const Field& resources) {
    for (const std::string resource : {"cpu", "memory"}) {
        auto& limit = container.resources["limits." + resource];
        auto& request = container.resources["requests." + resource];
        limit = resources["limits"][resource].text_or(limit);
        request = resources["requests"][resource].text_or(request.empty() ? limit : request);
    }
}

bool is_sidecar(const Field& init_container) {
    return init_container["restartPolicy"].text() == "Always";
}

void mount_volume(Container& container, const Field& volume, const Field& mount, const std::string& name_space,
                  const Inventory& inventory) {
    for (const auto& [key, kind] : {std::pair{"configMap", "ConfigMap"}, {"secret", "Secret"}}) {
        const auto source = volume[key];
        if (!source.given()) continue;
        const Reference from{kind, source["secretName"].text_or(source["name"].text())};
        mount_files(container, from, inventory.find(from.kind, name_space, from.name), source, mount);
    }
    for (const auto& source : volume.at("projected.sources").items())
        mount_volume(container, source, mount, name_space, inventory);
}

// Most mounted Secrets hold a key or a certificate, and so do some ConfigMaps.
bool may_hold_settings(const Reference& from, const Field& source, const Field& mount) {
    const Name name(from.name + "/" + mount["name"].text() + "/" + mount["mountPath"].text());
    if (name.has_word({"ca", "tls", "ssl", "crt", "cert", "certs", "certificates", "truststore", "kubeconfig"}))
        return false;
    if (from.kind == "ConfigMap") return !yaml::is_true(source["optional"].text());
    return name.contains({"conf", "settings"}) || name.has_word({"env", "ini", "yaml", "yml", "toml", "properties"}) ||
           name.is_about_sql();
}

// Where a key appears beneath the mount, if it does.
std::optional<std::string> mounted_path(const std::string& key, const Field& source, const Field& mount) {
    auto path = key;
    if (const auto items = source["items"].items(); !items.empty()) {
        const auto item = std::ranges::find(items, key, [](const Field& one) { return one["key"].text(); });
        if (item == items.end()) return {};
        path = (*item)["path"].text();
    }
    const auto part = mount["subPath"];
    if (part.unknown() || part.text().empty()) return mount["mountPath"].text() + "/" + path;
    if (path != part.text() && !path.starts_with(part.text() + "/")) return {};
    return mount["mountPath"].text() + path.substr(part.text().size());
}

Container read_container(const Field& spec, const Field& pod, const std::string& name_space,
                         const Inventory& inventory) {
    Container container{.name = spec["name"].text(), .image = spec["image"].text(), .where = spec.where()};
    read_environment(container, spec, name_space, inventory);
    container.readiness = read_probe(spec, "readinessProbe");
    container.liveness = read_probe(spec, "livenessProbe");
    container.startup = read_probe(spec, "startupProbe");
    container.pre_stop = read_pre_stop(spec.at("lifecycle.preStop"));
    read_resources(container, spec["resources"]);
    for (const auto& mount : spec["volumeMounts"].items()) {
        for (const auto& volume : pod["volumes"].items()) {
            if (volume["name"].text() == mount["name"].text())
                mount_volume(container, volume, mount, name_space, inventory);
        }
        container.mount_paths.push_back(mount["mountPath"].text());
    }
    container.file_settings = file_settings_in_force(container);
    for (const auto& port : spec["ports"].items()) container.ports.push_back(port["containerPort"].text());
    container.has_command = spec["command"].given();
    return container;
}

std::optional<Variable> setting_in_file(const Variable& file, std::string_view key) {
    std::optional<Variable> last;
    if (!file.value->contains(key)) return last;
    for (const auto& line : split(*file.value, '\n')) {
        const auto words = pieces(line, " \t\r='\"");
        if (words.size() > 1 && words[0] == key)
            last = {std::string(key), words[1], file.from, file.where, {}, file.name};
    }
    return last;
}

}  // namespace

bool holds_a_file(const Variable& variable) {
    const auto text = variable.value ? trim(*variable.value) : "";
    return text.starts_with("{\"") || text.starts_with("{ ") || text.contains('\n');
}

std::string Probe::summary() const {
    if (handler == "httpGet")
        return fmt::format("GET {}{} on port {}", target.substr(0, target.find('?')), target.contains('?') ? "?…" : "",
                           port);
    if (handler == "exec")
        return fmt::format("exec {}{}", target.substr(0, target.find_first_of(" =")), target.contains(' ') ? " …" : "");
    return handler.empty() ? "{{...}}" : fmt::format("{} on port {}", handler, port);
}

std::string Container::program() const {
    const auto last = image.substr(image.rfind('/') + 1);
    return last.substr(0, last.find_first_of(":@"));
}

std::string Container::resource(const std::string& key) const {
    const auto found = resources.find(key);
    return found != resources.end() ? found->second : "";
}

std::optional<Variable> Container::server_setting(std::string_view key) const {
    std::optional<Variable> found;
    for (const auto& file : files) {
        if (auto setting = setting_in_file(file, key)) found = std::move(setting);
    }
    const auto wanted = pieces(key, "-_");
    for (std::size_t index = 0; index < words.size(); ++index) {
        std::string_view word = words[index];
        if (word.starts_with("-c")) word.remove_prefix(2);
        const auto equals = word.find('=');
        if (pieces(word.substr(0, equals), "-_") != wanted) continue;
        if (equals != std::string_view::npos) {
            found = {std::string(key), std::string(word.substr(equals + 1)), {}, where};
        } else if (index + 1 < words.size()) {
            found = {std::string(key), words[index + 1], {}, where};
        }
    }
    return found;
}

std::string port_number(const std::string& port, const Field& container) {
    for (const auto& declared : container["ports"].items()) {
        if (!port.empty() && declared["name"].text() == port) return declared["containerPort"].text();
    }
    return port;
}

bool has_named_port(const Field& container, const std::string& name) {
    const auto may_be_it = [&](const Field& port) { return port["name"].unknown() || port["name"].text() == name; };
    return container["ports"].unknown() || std::ranges::any_of(container["ports"].items(), may_be_it);
}

std::vector<Container> read_containers(const Field& pod, const std::string& name_space, const Inventory& inventory) {
    std::vector<Container> containers;
    const auto add = [&](const Field& spec) { containers.push_back(read_container(spec, pod, name_space, inventory)); };
    if (pod["containers"].unknown()) add(pod["containers"]);
    for (const auto& spec : pod["containers"].items()) add(spec);
    if (containers.empty()) pod.refuse("a pod needs containers");
    for (const auto& spec : pod["initContainers"].items()) {
        if (is_sidecar(spec)) add(spec);
    }
    return containers;
}

std::vector<Container> read_init_containers(const Field& pod, const std::string& name_space,
                                            const Inventory& inventory) {
    std::vector<Container> containers;
    for (const auto& spec : pod["initContainers"].items()) {
        if (!is_sidecar(spec)) containers.push_back(read_container(spec, pod, name_space, inventory));
    }
    return containers;
}

void mount_files(Container& container, const Reference& from, const Object* holder, const Field& source,
                 const Field& mount) {
    const auto note_unread = [&] {
        if (may_hold_settings(from, source, mount)) container.unread_files.push_back(from);
    };
    if (holder == nullptr) return note_unread();
    for (auto& file : stored_settings(*holder)) {
        const auto path = mounted_path(file.name, source, mount);
        if (!path) continue;
        if (!file.value) {
            note_unread();
            continue;
        }
        file.file_name = *path;
        container.files.push_back(std::move(file));
    }
}

}  // namespace peakproof::manifest
