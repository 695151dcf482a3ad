// The commands that read manifests, and change nothing in any cluster.

#include <cstring>
#include <fstream>

#include <CLI/ExtraValidators.hpp>
#include <fmt/ranges.h>

#include "checks/audit/audit.hpp"
#include "checks/audit/formats.hpp"
#include "harness/cli/scenario_options.hpp"
#include "harness/manifests/first_scenario.hpp"
#include "harness/manifests/live_objects.hpp"
#include "harness/manifests/scenario_facts.hpp"
#include "support/manifest_files.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

using Texts = std::vector<std::string>;
using Objects = std::vector<yaml::Node>;

CLI::Option* add_repeated(CLI::App& command, const char* flag, Texts& values, const char* form, const char* help) {
    return command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

/// Manifests, or else a live namespace.
struct Source {
    Texts paths;
    std::string context;
    std::string name_space;
    std::string release = ManifestOptions().release;
    Texts values;

    void declare(CLI::App& command, const char* help) {
        auto* files = command.add_option("paths", paths, help);
        command.add_option("--context", context, "Read a live namespace in this kubeconfig context.")->excludes(files);
        command.add_option("--namespace", name_space, "The live namespace, or that of objects which state none.");
        add_repeated(command, "--values", values, "FILE", "A values file for a Helm chart.");
        command.add_option("--release", release, "The release name for a Helm chart.");
    }

    Objects read() const {
        if (paths.empty()) {
            if (context.empty() && name_space.empty()) throw BadInput("give a path, or --context or --namespace");
            const kube::Client cluster(kube::read_kubeconfig({}, context));
            return fetch_objects(cluster, name_space.empty() ? cluster.default_namespace() : name_space);
        }
        Objects objects;
        for (const auto& path : paths) {
            auto more = read_manifests(path, {true, release, name_space, {values.begin(), values.end()}});
            objects.append_range(more | std::views::as_rvalue);
        }
        if (objects.empty()) throw BadInput(fmt::format("{}: holds no Kubernetes object", fmt::join(paths, ", ")));
        const auto is_from_chart = [](const yaml::Node& object) {
            return object.where.file->ends_with(fmt::format("Chart.yaml{}", rendered_suffix));
        };
        if (!values.empty() && std::ranges::none_of(objects, is_from_chart))
            throw BadInput(fmt::format("{}: values are for a Helm chart, and no path is one", values.front()));
        return objects;
    }
};

struct AuditArguments {
    Source source;
    ScenarioOptions scenario;
    Texts pools, processes, replicas, libraries, databases, partitions;
    std::string max_connections, reserved, nodes, config;
    std::string format = "text";
};

std::int64_t flag_count(std::string_view flag, const std::string& text) {
    const auto count = audit::whole_number(text);
    if (!count) throw BadInput(fmt::format("{}: '{}' is not a whole number from 0 to 2,147,483,647", flag, text));
    return *count;
}

void each_assignment(std::string_view flag, const Texts& assignments,
                     const std::function<void(const std::string&, const std::string&)>& take) {
    for (const auto& assignment : assignments) {
        const auto equals = assignment.find('=');
        if (equals == std::string::npos) throw BadInput(fmt::format("{}: '{}' is not NAME=VALUE", flag, assignment));
        take(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
}

void apply_flags(const AuditArguments& given, audit::Options& options) {
    using audit::WorkloadFacts;
    using Text = const std::string&;
    const auto counts = [&](std::string_view flag, const Texts& values, audit::Count WorkloadFacts::* fact) {
        each_assignment(flag, values,
                        [&](Text name, Text value) { options.workloads[name].*fact = flag_count(flag, value); });
    };
    counts("--pool", given.pools, &WorkloadFacts::pool);
    counts("--processes", given.processes, &WorkloadFacts::processes);
    counts("--replicas", given.replicas, &WorkloadFacts::replicas);
    each_assignment("--library", given.libraries,
                    [&](Text name, Text value) { options.workloads[name].library = value; });
    each_assignment("--database", given.databases,
                    [&](Text name, Text value) { options.workloads[name].database = value; });
    each_assignment("--partitions", given.partitions,
                    [&](Text topic, Text value) { options.partitions[topic] = flag_count("--partitions", value); });
    const auto limit = [&](std::string_view flag, Text value, audit::Count audit::DatabaseFacts::* fact) {
        if (value.empty()) return;
        options.every_database.*fact = flag_count(flag, value);
        for (auto& [name, facts] : options.databases) (facts.*fact).reset();
    };
    limit("--max-connections", given.max_connections, &audit::DatabaseFacts::max_connections);
    limit("--reserved", given.reserved, &audit::DatabaseFacts::reserved);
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

ExitCode run_audit(const AuditArguments& given) {
    const auto& paths = given.source.paths;
    audit::Options options;
    Objects objects;
    if (paths.size() == 1 && is_scenario(paths[0])) {
        auto loaded = given.scenario.read(paths[0]);
        options = audit_options(loaded.scenario);
        objects = std::move(loaded.manifests);
    } else if (given.scenario.variant.empty() && given.scenario.assignments.empty()) {
        objects = given.source.read();
    } else {
        throw BadInput("--variant and --set need a scenario as the only path");
    }
    if (!given.config.empty()) audit::read_options(given.config, options);
    apply_flags(given, options);
    const auto report = audit::audit_objects(objects, options);
    fmt::print("{}", given.format == "text" ? as_text(report)
                                            : pretty(given.format == "json" ? as_json(report) : as_sarif(report)));
    return report.verdict;
}

struct DriftSide {
    std::string place;
    Texts values;

    Objects read() const {
        constexpr std::string_view live = "live:";
        if (!place.starts_with(live)) return Source{.paths = {place}, .values = values}.read();
        // From the right, because the name of a context may hold colons.
        const auto colon = place.rfind(':');
        const auto context = colon < live.size() ? "" : place.substr(live.size(), colon - live.size());
        return Source{.context = context, .name_space = place.substr(colon + 1)}.read();
    }
};

// Standard input and a live namespace cannot be named in a scenario.
std::vector<Deployable> deployables(const Source& source, const fs::path& folder) {
    const auto from_folder = [&](const fs::path& path) { return fs::proximate(fs::absolute(path), folder).string(); };
    std::vector<Deployable> deploy;
    for (const auto& path : source.paths) {
        if (path == "-") return {};
        auto& added = deploy.emplace_back(from_folder(path));
        if (fs::exists(fs::path(path) / "Chart.yaml"))
            added.values.append_range(source.values | std::views::transform(from_folder));
    }
    return deploy;
}

ExitCode write_first_scenario(const Source& source, const fs::path& output) {
    const auto text =
        first_scenario(source.read(), deployables(source, fs::absolute(output).parent_path()), source.name_space);
    if (output == "-") {
        fmt::print("{}", text);
        return ExitCode::go;
    }
    std::ofstream file(output, std::ios::noreplace);
    if (!(file << text << std::flush))
        throw BadInput(fmt::format("{}: {}; give another --output", output.string(), std::strerror(errno)));
    const auto guesses =
        std::ranges::count_if(split(text, '\n'), [](const std::string& line) { return line.contains(todo_mark); });
    fmt::println("Wrote {0}, with {1} marked TODO. Check it with: peakproof validate {0}", output.string(),
                 counted(guesses, "line"));
    return ExitCode::go;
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
    command.add_option("--nodes", given->nodes, "Nodes in the cluster, for DaemonSets.")->type_name("N");
    command.add_option("--config", given->config, "The same facts in a file, with a limit for each database.")
        ->type_name("FILE");
    command.add_option("--format", given->format)->check(CLI::IsMember({"text", "json", "sarif"}));
    given->scenario.declare(command);
    command.footer("Exits with 1 on an error, and with 2 while a budget is unknown.");
    return [given] { return run_audit(*given); };
}

Action drift_command(CLI::App& command) {
    struct Arguments {
        DriftSide staging, production;
        std::string format = "text";
    };
    const auto given = std::make_shared<Arguments>();
    command.add_option("staging", given->staging.place, "Manifests, as for audit, or live:[CONTEXT:]NAMESPACE.")
        ->required();
    command.add_option("prod", given->production.place, "The same, for the environment to compare it with.")
        ->required();
    add_repeated(command, "--staging-values", given->staging.values, "FILE",
                 "A values file, if STAGING is a Helm chart.");
    add_repeated(command, "--prod-values", given->production.values, "FILE", "A values file, if PROD is a Helm chart.");
    command.add_option("--format", given->format)->check(CLI::IsMember({"text", "json"}));
    command.footer("Exits with 1 on a difference that changes behaviour, and with 2 if one cannot be ruled out.");
    return [given] {
        const auto staging = given->staging.read();
        const auto differences = audit::drift_between(staging, given->production.read());
        fmt::print("{}", given->format == "json" ? pretty(as_json(differences)) : as_text(differences));
        return verdict_on(differences);
    };
}

Action init_command(CLI::App& command) {
    const auto given = std::make_shared<std::pair<Source, std::string>>(Source(), "scenario.yaml");
    given->first.declare(command, "Files, folders, kustomizations, Helm charts, or - for standard input.");
    command.add_option("-o,--output", given->second, "A new file, or - for standard output. Default: scenario.yaml.")
        ->type_name("FILE");
    return [given] { return write_first_scenario(given->first, given->second); };
}

}  // namespace peakproof::cli
