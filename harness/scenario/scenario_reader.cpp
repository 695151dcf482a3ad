#include "harness/scenario/scenario_reader.hpp"

#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "clients/postgres.hpp"
#include "harness/scenario/deployment.hpp"
#include "harness/scenario/likely_mistakes.hpp"
#include "harness/scenario/server_login.hpp"
#include "model/load/grpc_files.hpp"
#include "model/scenario/database_engine.hpp"
#include "model/scenario/load_files.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/stored_form.hpp"
#include "model/scenario/url_secrets.hpp"
#include "support/error.hpp"
#include "support/included_files.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

constexpr std::size_t largest_scenario = std::size_t{1} << 20;
constexpr std::size_t largest_included_file = std::size_t{16} << 20;

Node only_document(const fs::path& file) {
    constexpr auto how_to_draft = "`peakproof init PATH` drafts a scenario from manifests";
    if (std::error_code error; !fs::exists(file, error) && !error)
        throw BadInput(fmt::format("{}: No such file or directory; {}", file.string(), how_to_draft));
    auto documents = yaml::parse(read_file(file, largest_scenario), file.string());
    if (documents.empty()) throw BadInput(fmt::format("{}:1: the file holds no scenario", file.string()));
    if (documents[0]["apiVersion"] && documents[0]["kind"])
        throw BadInput(
            fmt::format("{}: this is a manifest and not a scenario; {}", documents[0].where.to_string(), how_to_draft));
    if (documents.size() > 1)
        throw BadInput(fmt::format("{}: a second document; a file holds one scenario", documents[1].where.to_string()));
    if (documents[0].kind != Node::Kind::map)
        throw BadInput(fmt::format("{}: expected a map of keys and values", documents[0].where.to_string()));
    return std::move(documents[0]);
}

void check_database_urls(Findings& findings) {
    for (const auto& [kind, url, where] : findings.references) {
        try {
            const auto readable = kind == database_url || kind == postgres_url ? readable_url(url) : std::nullopt;
            if (!readable) continue;
            const auto login = kind == database_url ? sql::parse_url(*readable) : postgres::parse_url(*readable);
            if (engine_of(url) == DatabaseEngine::mysql && login.database.empty())
                throw BadInput("a MySQL URL must end in its database, as in mysql://user:password@host/shop");
        } catch (const BadInput& error) {
            findings.add(where, error.what());
        }
    }
}

void fill_logins(Node& servers, const Lookup& lookup, Secrets& secrets, Findings& findings) {
    for (auto& server : servers.children) {
        for (auto& setting : server.children) {
            try {
                if (!setting.key.ends_with("url")) continue;
                setting.text = fill_login(setting.text, lookup);
                without_credentials(setting.text, &secrets);
            } catch (const BadInput& error) {
                findings.add(setting.where, error.what());
                setting.text.clear();
            }
        }
    }
}

void unescape_secret_references(Node& node) {
    boost::replace_all(node.text, "$${secret:", "${secret:");
    for (auto& child : node.children) unescape_secret_references(child);
}

[[noreturn]] void refuse(Findings findings, const Secrets& secrets) {
    for (auto& problem : findings.problems) problem.message = without_credentials(secrets.blank_out(problem.message));
    findings.throw_if_any();
    std::unreachable();
}

}  // namespace

LoadedScenario read_scenario(const ScenarioRequest& request, const Catalogue& catalogue) {
    const auto file = fs::is_directory(request.path) ? request.path / "scenario.yaml" : request.path;
    LoadedScenario loaded{.file = file, .folder = file.parent_path()};
    Findings findings;
    Node written = only_document(file);

    const Params no_params;
    if (auto* params = written.find("params"))
        expand_tree(*params, params_and_environment(no_params, *loaded.secrets), findings);
    loaded.params = settle_params(written, request.variant, request.overrides, findings);
    loaded.resolved = written;
    fill_placeholders(loaded.resolved, loaded.params, *loaded.secrets, findings);
    if (auto* loads = loaded.resolved.find("load")) {
        for (auto& load : loads->children) settle_grpc(load, loaded.folder, findings);
    }
    include_files(loaded.resolved, loaded.folder, findings, largest_included_file);
    loaded.scenario = parse_scenario(loaded.resolved, catalogue, findings);
    check_database_urls(findings);
    read_deployment(loaded, request.destination, findings);
    if (!findings.problems.empty()) refuse(findings, *loaded.secrets);

    loaded.notes.append_range(likely_mistakes(loaded));
    for (const auto& reference : findings.references) {
        if (reference.kind == "workload") loaded.workloads_named.insert(reference.name);
    }
    settle_load_files(written, loaded.resolved);
    loaded.stored = stored_form({written, loaded.resolved, loaded.params, request.variant, request.overrides},
                                catalogue, *loaded.secrets);
    return loaded;
}

void fill_secrets(LoadedScenario& loaded, const Catalogue& catalogue, const Lookup& lookup) {
    Findings findings;
    const Lookup from_secret = [&](const std::string& name) {
        if (!name.starts_with("secret:")) return std::optional<std::string>();
        auto value = deployed_server_login(loaded, name.substr(7));
        if (!value) value = lookup(name.substr(7));
        if (value) {
            loaded.secrets->add(*value);
            without_credentials(*value, loaded.secrets.get());
        }
        return value;
    };
    for (const auto* servers : {"databases", "redis"}) {
        if (auto* found = loaded.resolved.find(servers)) fill_logins(*found, from_secret, *loaded.secrets, findings);
    }
    expand_tree(loaded.resolved, from_secret, findings);
    unescape_secret_references(loaded.resolved);
    auto scenario = parse_scenario(loaded.resolved, catalogue, findings);
    check_database_urls(findings);
    if (!findings.problems.empty()) refuse(findings, *loaded.secrets);
    loaded.scenario = std::move(scenario);
}

}  // namespace peakproof
