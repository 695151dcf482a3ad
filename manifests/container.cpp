#include "manifests/container.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "manifests/environment.hpp"
#include "manifests/names.hpp"
#include "support/text.hpp"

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
            if (volume["name"].text() != mount["name"].text()) continue;
            if (volume["configMap"].given())
                mount_files(container, inventory.find("ConfigMap", name_space, volume.at("configMap.name").text()));
            if (volume["secret"].given() && Name(mount["name"].text() + mount["mountPath"].text()).contains({"conf"}))
                container.has_unread_files = true;
        }
    }
    return container;
}

std::optional<Variable> setting_in_file(const Field& file, std::string_view key) {
    std::optional<Variable> last;
    if (!file.text().contains(key)) return last;
    for (const auto& line : split(file.text(), '\n')) {
        const auto words = pieces(line, " \t\r='\"");
        if (words.size() > 1 && words[0] == key) last = {std::string(key), words[1], {}, file.where()};
    }
    return last;
}

}  // namespace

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
    for (const auto& file : mounted_files) {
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

void mount_files(Container& container, const Object* config_map) {
    if (config_map == nullptr) {
        container.has_unread_files = true;
    } else {
        container.mounted_files.append_range(config_map->root["data"].items());
    }
}

}  // namespace peakproof::manifest
