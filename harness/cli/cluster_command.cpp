#include <CLI/ExtraValidators.hpp>
#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "kind-cluster/supervisor.hpp"
#include "support/waiting.hpp"

namespace peakproof::cli {
namespace {

struct UpOptions {
    std::string provider = "auto";
    std::vector<std::string> zones;
    std::map<std::string, std::string> settings;  ///< By their keys in a scenario.
};

// Through the scenario's own reader, so that the same rules hold.
ClusterShape shape_from(const UpOptions& options) {
    json::object given{{"zones", to_json(options.zones)}};
    if (!options.zones.empty()) given["nodes"] = options.zones.size();
    for (const auto& [key, value] : options.settings) given[key] = value;
    Findings findings;
    ClusterShape shape;
    Fields::read_value(yaml::from_json(given, {std::make_shared<const std::string>("cluster up")}), findings, shape);
    findings.throw_if_any();
    return shape;
}

void show(const lab::ClusterHome& home) {
    fmt::println("{} ({}, {}): {}", home.name, name_of(home.provider), home.kept() ? "kept" : "in use by a run",
                 lab::describe_shape(home.shape));
    fmt::println("export KUBECONFIG={}", home.kubeconfig().string());
}

void up(const UpOptions& options) {
    const auto shape = shape_from(options);
    catch_interrupts();

    const auto cluster = obtain_cluster(provider_named(options.provider), shape,
                                        [](const std::string& step) { fmt::println(stderr, "{}", step); });
    cluster->keep();
    show(lab::ClusterHome::read(cluster->name()));
}

void down() {
    auto homes = lab::running_clusters();
    std::erase_if(homes, [](const auto& home) { return !home.kept(); });
    if (homes.empty()) fmt::println("No cluster is kept.");
    for (const auto& home : homes) {
        lab::remove_cluster(home);
        fmt::println("Removed {}.", home.name);
    }
}

void status() {
    const auto homes = lab::running_clusters();
    if (homes.empty()) fmt::println("No cluster is running.");
    for (const auto& home : homes) show(home);
}

void declare_up(CLI::App& command, UpOptions& options) {
    const auto setting = [&](const char* flag, const char* key, const char* type, const char* help) {
        const auto store = [&options, key](const std::string& value) { options.settings[key] = value; };
        command.add_option_function<std::string>(flag, store, help)->type_name(type);
    };
    command.add_option("--cluster", options.provider, "auto takes kind if a container engine answers, else embedded.")
        ->check(CLI::IsMember({"auto", "embedded", "kind"}));
    setting("--nodes", "nodes", "N", "From 1 to 9. Default: one for each zone, or 1.");
    command.add_option("--zones", options.zones, "Zone names, given to the nodes in turn.")
        ->delimiter(',')
        ->type_name("A,B");
    setting("--hpa-sync-period", "hpa_sync_period", "DURATION", "How often the HPA decides. Default: 15s.");
    setting("--hpa-downscale-stabilization", "hpa_downscale_stabilization", "DURATION",
            "How long the HPA waits to scale in. Default: 5m.");
    setting("--metrics-resolution", "metrics_resolution", "DURATION",
            "How often pods' CPU and memory are read. Default: 15s.");
}

}  // namespace

Action cluster_command(CLI::App& command) {
    const auto options = std::make_shared<UpOptions>();
    command.require_subcommand(1);
    declare_up(*command.add_subcommand("up", "Start a cluster and keep it. Later runs reuse it."), *options);
    command.add_subcommand("down", "Remove every kept cluster.");
    command.add_subcommand("status", "List the running clusters, each with its kubeconfig.");
    return [&command, options] {
        if (command.got_subcommand("up")) up(*options);
        if (command.got_subcommand("down")) down();
        if (command.got_subcommand("status")) status();
        return ExitCode::go;
    };
}

Action cluster_supervisor_command(CLI::App& command) {
    const auto name = std::make_shared<std::string>();
    command.add_option("name", *name)->required();
    return [name] {
        lab::supervise(*name);
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
