#include "harness/kube/connection.hpp"

#include <map>
#include <ranges>

#include <fmt/format.h>

#include "clients/proxy_choice.hpp"
#include "support/error.hpp"
#include "support/network.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/yaml.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::kube {
namespace {

struct Kubeconfig {
    using Section = std::map<std::string, yaml::Node>;

    Section clusters, users, contexts;
    std::string current_context;

    // The first file to define a name wins whole.
    void merge(const fs::path& file) {
        for (const auto& document : yaml::load(file)) {
            for (const auto& item : document["clusters"].children) clusters.emplace(item["name"].text, item["cluster"]);
            for (const auto& item : document["users"].children) users.emplace(item["name"].text, item["user"]);
            for (const auto& item : document["contexts"].children) contexts.emplace(item["name"].text, item["context"]);
            if (current_context.empty()) current_context = document["current-context"].text;
        }
    }
};

Kubeconfig merged(const std::optional<fs::path>& file) {
    Kubeconfig config;
    if (file) {
        config.merge(*file);
        return config;
    }
    auto paths = split(environment_value("KUBECONFIG").value_or(""), ':');
    if (paths.empty()) paths.push_back(environment_value("HOME").value_or("") + "/.kube/config");
    for (const auto& path : paths) {
        if (fs::exists(path)) config.merge(path);
    }
    return config;
}

const yaml::Node& named(const Kubeconfig::Section& section, std::string_view what, const std::string& name) {
    if (const auto found = section.find(name); found != section.end()) return found->second;
    const auto names = std::views::keys(section) | std::ranges::to<std::vector>();
    throw BadInput(fmt::format("the kubeconfig has no {} '{}'; {}", what, name, suggest(name, names)));
}

fs::path beside_its_file(const yaml::Node& path) {
    return fs::absolute(*path.where.file).parent_path() / path.text;
}

std::string inline_or_file(const yaml::Node& parent, const std::string& key) {
    if (const auto& data = parent[key + "-data"]; !data.text.empty()) return from_base64(data.text);
    return parent[key].text.empty() ? "" : read_file(beside_its_file(parent[key]));
}

std::multimap<std::string, std::string> impersonation(const yaml::Node& user) {
    std::multimap<std::string, std::string> headers;
    const auto add = [&](const std::string& header, const yaml::Node& value) {
        const auto refuse = [&](std::string_view why) {
            throw BadInput(fmt::format("{}: {}", value.where.to_string(), why));
        };
        if (value.text.empty()) return;
        if (user["as"].text.empty()) refuse("impersonation needs a user under 'as'");
        if (std::ranges::any_of(value.text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }))
            refuse("a name to impersonate cannot hold a control character");
        headers.emplace(header, value.text);
    };
    // Leaving one out would act with other rights than kubectl does.
    const auto add_each = [&](const std::string& header, const yaml::Node& list) {
        if (!list.text.empty() && yaml::to_json(list) != nullptr)
            throw BadInput(fmt::format("{}: '{}' must be a list", list.where.to_string(), list.key));
        for (const auto& value : list.children) add(header, value);
    };
    add("Impersonate-User", user["as"]);
    add("Impersonate-Uid", user["as-uid"]);
    add_each("Impersonate-Group", user["as-groups"]);
    for (const auto& extra : user["as-user-extra"].children)
        add_each("Impersonate-Extra-" + http::url_encode(extra.key), extra);
    return headers;
}

class ExecPlugin {
public:
    ExecPlugin(const yaml::Node& exec, const yaml::Node& cluster, Credentials base) : credentials_(std::move(base)) {
        const auto& command = exec["command"];
        program_.arguments.push_back(command.text.contains('/') ? beside_its_file(command).string() : command.text);
        for (const auto& argument : exec["args"].children) program_.arguments.push_back(argument.text);
        for (const auto& variable : exec["env"].children)
            program_.environment[variable["name"].text] = variable["value"].text;
        json::object spec{{"interactive", false}};
        if (yaml::is_true(exec["provideClusterInfo"].text)) {
            spec["cluster"] = {{"server", cluster["server"].text},
                               {"certificate-authority-data", to_base64(credentials_.transport.ca_pem)}};
            for (const auto* key : {"tls-server-name", "proxy-url"}) {
                if (!cluster[key].text.empty()) spec["cluster"].as_object()[key] = cluster[key].text;
            }
        }
        program_.environment["KUBERNETES_EXEC_INFO"] = json::serialize(
            json::object{{"apiVersion", exec["apiVersion"].text}, {"kind", "ExecCredential"}, {"spec", spec}});
        program_.timeout = 2min;
    }

    Credentials operator()(bool rejected) {
        if (rejected || std::chrono::system_clock::now() >= expiry_) refresh();
        return credentials_;
    }

private:
    void refresh() {
        // Neither its arguments nor its output go into an error: both may hold secrets.
        const auto result = run_program(program_);
        std::error_code not_json;
        const auto status = value_at(json::parse(result.output, not_json), "/status");
        if (result.exit_code != 0 || !status.is_object()) {
            throw std::runtime_error(fmt::format("the credential plugin '{}' gave no credential: {}",
                                                 program_.arguments[0], trim(result.errors)));
        }
        credentials_.token = text_at(status, "/token");
        credentials_.transport.certificate_pem = text_at(status, "/clientCertificateData");
        credentials_.transport.key_pem = text_at(status, "/clientKeyData");
        expiry_ = std::chrono::system_clock::time_point::max();
        if (const auto expires = text_at(status, "/expirationTimestamp"); !expires.empty())
            expiry_ = parse_utc(expires);
    }

    Program program_;
    Credentials credentials_;
    std::chrono::system_clock::time_point expiry_;
};

// The file is read each time, because tokens are rotated in place.
auto with_token_file(Credentials base, fs::path file) {
    return [base = std::move(base), file = std::move(file)](bool) {
        return Credentials{base.transport, std::string(trim(read_file(file)))};
    };
}

}  // namespace

Connection read_kubeconfig(const std::optional<fs::path>& file, const std::string& context) {
    const auto config = merged(file);
    if (context == "in-cluster" && !config.contexts.contains(context)) return in_cluster();
    const auto& chosen = named(config.contexts, "context", context.empty() ? config.current_context : context);
    const auto& cluster = named(config.clusters, "cluster", chosen["cluster"].text);
    const auto& user = chosen["user"].text.empty() ? chosen["user"] : named(config.users, "user", chosen["user"].text);
    // Ignoring one of these would act as the wrong user.
    for (const auto* unsupported : {&user["auth-provider"], &user["username"]}) {
        if (*unsupported)
            throw BadInput(fmt::format("{}: '{}' is not supported", unsupported->where.to_string(), unsupported->key));
    }

    Credentials credentials{
        {.ca_pem = inline_or_file(cluster, "certificate-authority"),
         .certificate_pem = inline_or_file(user, "client-certificate"),
         .key_pem = inline_or_file(user, "client-key"),
         .insecure = yaml::to_json(cluster["insecure-skip-tls-verify"]) == true,
         .proxy_url = http::proxy_for(cluster["server"].text, cluster["proxy-url"].text, environment_value),
         .server_name = cluster["tls-server-name"].text,
         .headers = impersonation(user)},
        user["token"].text};
    credentials.transport.direct = credentials.transport.proxy_url.empty();
    if (credentials.transport.insecure && !credentials.transport.ca_pem.empty()) {
        throw BadInput(fmt::format("{}: a certificate authority and insecure-skip-tls-verify exclude each other",
                                   cluster.where.to_string()));
    }

    Connection connection{.server = cluster["server"].text, .credentials = [credentials](bool) { return credentials; }};
    if (connection.server.ends_with('/')) connection.server.pop_back();
    if (!chosen["namespace"].text.empty()) connection.default_namespace = chosen["namespace"].text;
    if (user["tokenFile"]) connection.credentials = with_token_file(credentials, beside_its_file(user["tokenFile"]));
    if (user["exec"]) connection.credentials = ExecPlugin(user["exec"], cluster, credentials);
    return connection;
}

Connection in_cluster() {
    const fs::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
    const auto host = environment_value("KUBERNETES_SERVICE_HOST");
    if (!host) throw BadInput("not running in a pod: KUBERNETES_SERVICE_HOST is not set");
    return {.server = fmt::format("https://{}:{}", url_host(*host),
                                  environment_value("KUBERNETES_SERVICE_PORT").value_or("443")),
            .default_namespace = read_file(account / "namespace"),
            .credentials = with_token_file({{.ca_pem = read_file(account / "ca.crt")}}, account / "token")};
}

}  // namespace peakproof::kube
