#include <set>

#include <CLI/ExtraValidators.hpp>
#include <fmt/format.h>

#include "checks/audit/audit.hpp"
#include "checks/audit/formats.hpp"
#include "harness/cli/audit_fix.hpp"
#include "harness/cli/manifest_source.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/scenario/scenario_facts.hpp"
#include "manifests/hooks.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/releases.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

using Texts = std::vector<std::string>;

struct AuditArguments {
    ManifestSource source;
    ScenarioOptions scenario;
    AuditFix fix;
    Texts pools, processes, replicas, libraries, databases, partitions, charts;
    std::string max_connections, reserved, nodes, config;
    std::string format = "text";
    bool all_notes = false;
};

std::int64_t flag_count(std::string_view flag, const std::string& text) {
    const auto count = manifest::whole_number(text);
    if (!count) throw BadInput(fmt::format("{}: '{}' is not a whole number from 0 to 2,147,483,647", flag, text));
    return *count;
}

void apply_flags(const AuditArguments& given, audit::Options& options) {
    using audit::WorkloadFacts;
    using Text = const std::string&;
    const auto counts = [&](std::string_view flag, const Texts& values, manifest::Count WorkloadFacts::* fact) {
        for (const auto& [name, value] : parse_assignments(flag, values))
            options.workloads[name].*fact = flag_count(flag, value);
    };
    counts("--pool", given.pools, &WorkloadFacts::pool);
    counts("--processes", given.processes, &WorkloadFacts::processes);
    counts("--replicas", given.replicas, &WorkloadFacts::replicas);
    for (const auto& [name, value] : parse_assignments("--library", given.libraries))
        options.workloads[name].library = value;
    for (const auto& [name, value] : parse_assignments("--database", given.databases))
        options.workloads[name].database = value;
    for (const auto& [topic, value] : parse_assignments("--partitions", given.partitions))
        options.partitions[topic] = flag_count("--partitions", value);
    const auto limit = [&](std::string_view flag, Text value, manifest::Count audit::DatabaseFacts::* fact) {
        if (value.empty()) return;
        options.every_database.*fact = flag_count(flag, value);
        for (auto& [name, facts] : options.databases) (facts.*fact).reset();
    };
    limit("--max-connections", given.max_connections, &audit::DatabaseFacts::max_connections);
    limit("--reserved", given.reserved, &audit::DatabaseFacts::reserved);
    options.all_notes = given.all_notes;
    if (!given.nodes.empty()) options.nodes = flag_count("--nodes", given.nodes);
    if (!given.source.name_space.empty()) options.name_space = given.source.name_space;
}

bool is_scenario(const fs::path& path) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) return fs::exists(path / "scenario.yaml", ignored);
    if (!fs::is_regular_file(path, ignored)) return false;
    const auto text = "\n" + read_file(path);
    return text.contains("\nchecks:") && !text.contains("\nkind:");
}

// A folder that holds a scenario stands for it, so whatever else is there would go unaudited.
void require_all_deployed(const fs::path& folder, const LoadedScenario& loaded) {
    const auto identity = [](const yaml::Node& object) {
        return object["kind"].text + " " + object["metadata"]["name"].text;
    };
    const auto audited = std::ranges::to<std::set>(std::views::transform(loaded.manifests, identity));
    ManifestOptions options{.tolerate_templates = true};
    for (const auto& source : loaded.scenario.deploy) options.passed_over.insert(fs::canonical(folder / source.path));
    auto others = read_manifests(folder, options);
    drop_uninstalled(others);
    for (const auto& object : others) {
        if (audited.contains(identity(object))) continue;
        throw BadInput(fmt::format(
            "{}: the scenario in {} does not deploy the {}. Give the manifests' own paths, or {}.",
            object.where.to_string(), folder.string(), identity(object), (folder / "scenario.yaml").string()));
    }
}

LoadedScenario scenario_to_audit(const fs::path& path, const AuditArguments& given) {
    if (given.source.chart != ChartSettings())
        throw BadInput("--values and its like go with a chart; a scenario names its own");
    auto loaded = given.scenario.read(path, {.name_space = given.source.name_space});
    for (const auto& note : loaded.notes) fmt::println(stderr, "{}", printable(note));
    if (fs::is_directory(path)) require_all_deployed(path, loaded);
    return loaded;
}

ExitCode run_audit(const AuditArguments& given) {
    const auto& paths = given.source.paths;
    audit::Options options;
    std::vector<yaml::Node> objects;
    given.fix.check(given.source);
    const bool reads_scenario = paths.size() == 1 && is_scenario(paths[0]);
    if (reads_scenario) {
        auto loaded = scenario_to_audit(paths[0], given);
        options = audit_options(loaded);
        objects = std::move(loaded.manifests);
    } else if (given.scenario.variant.empty()) {
        auto source = given.source;
        source.assignments = given.scenario.assignments;
        objects = source.read();
        auto followed = manifest::follow_releases(objects, parse_assignments("--chart", given.charts));
        for (const auto& note : followed.notes) fmt::println(stderr, "{}", printable(note));
        options.unfollowed = std::move(followed.unfollowed);
        for (const auto& path : paths) options.unread_files.append_range(unread_manifests(path));
    } else {
        throw BadInput("--variant needs a scenario as the only path");
    }
    if (!given.config.empty()) audit::read_options(given.config, options);
    apply_flags(given, options);
    const auto report = audit::audit_objects(objects, options);
    const auto made = given.fix.write(given.source, given.scenario, reads_scenario, options, report);
    const bool is_text = given.format == "text";
    fmt::print("{}", is_text ? as_text(report)
                             : pretty(given.format == "json" ? as_json(report) : with_fixes(as_sarif(report), made)));
    if (!given.fix.file.empty()) fmt::print(is_text ? stdout : stderr, "\n{}", summary_of(made, given.fix.file));
    return exit_code(report.verdict);
}

}  // namespace

Action audit_command(CLI::App& command) {
    const auto given = std::make_shared<AuditArguments>();
    given->source.declare(command, "Files, folders, kustomizations, Helm charts, - for standard input, or a scenario.");
    add_repeated(command, "--pool", given->pools, "WORKLOAD=N", "The pool of one process; 0 if it uses no database.");
    command.add_option("--max-connections", given->max_connections, "The limit of every database.")->type_name("N");
    command.add_option("--reserved", given->reserved, "Connections held back, PostgreSQL's own 3 included.")
        ->type_name("N");
    add_repeated(command, "--processes", given->processes, "WORKLOAD=N", "Processes in a pod, each with its own pool.");
    add_repeated(command, "--replicas", given->replicas, "WORKLOAD=N", "The most replicas that there can be.");
    add_repeated(command, "--library", given->libraries, "WORKLOAD=NAME",
                 "The pool library, whose default then applies.");
    add_repeated(command, "--database", given->databases, "WORKLOAD=NAME", "The database that a workload uses.");
    add_repeated(command, "--partitions", given->partitions, "TOPIC=N", "The partitions of a Kafka topic.");
    add_repeated(command, "--chart", given->charts, "NAME=PATH", "A copy of what a Flux or Argo CD release deploys.");
    command.add_option("--nodes", given->nodes, "Nodes in the cluster, for DaemonSets.")->type_name("N");
    command.add_option("--config", given->config, "The same facts in a file, with a limit for each database.")
        ->type_name("FILE");
    command.add_flag("--all-notes", given->all_notes, "Note each missing disruption budget and spread over zones.");
    command.add_option("--format", given->format)->check(CLI::IsMember({"text", "json", "sarif"}));
    given->scenario.declare(command);
    given->fix.declare(command);
    command.get_option("--set")->description("A value of a Helm chart, or a param or setting of a scenario.");
    command.footer("Exits with 1 on an error, and with 2 while a budget is unknown.");
    return [given] { return run_audit(*given); };
}

}  // namespace peakproof::cli
