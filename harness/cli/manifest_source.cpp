#include "harness/cli/manifest_source.hpp"

#include <fmt/ranges.h>

#include "harness/scenario/live_objects.hpp"
#include "manifests/hooks.hpp"
#include "model/scenario/overrides.hpp"
#include "support/text.hpp"

namespace peakproof::cli {

namespace {

Deployable chart_written_as(const std::string& text) {
    Deployable source;
    Findings findings;
    for (const auto& document : yaml::parse(text, "the command line")) Fields::read_value(document, findings, source);
    findings.throw_if_any();
    return source;
}

}  // namespace

void ManifestSource::declare(CLI::App& command, const char* help) {
    auto* files = command.add_option("paths", paths, help);
    command.add_option("--context", context, "Read a live namespace in this kubeconfig context.")->excludes(files);
    command.add_option("--namespace", name_space, "The live namespace, or that of objects which state none.");
    add_repeated(command, "--values", chart.values, "FILE", "A values file for a Helm chart.");
    command.add_option("--release", chart.release, "The release name for a Helm chart. Default: release.");
    command.add_option("--kube-version", chart.kube_version, "The Kubernetes version that a Helm chart should find.");
    add_repeated(command, "--api", chart.apis, "GROUP/VERSION", "An API that a Helm chart should find.");
}

std::vector<Deployable> ManifestSource::sources() const {
    auto flags = chart;
    flags.set = parse_assignments("--set", assignments);
    std::vector<Deployable> named;
    bool has_chart = false;
    for (const auto& path : paths) {
        auto& source = named.emplace_back(path.starts_with('{') ? chart_written_as(path) : Deployable{path});
        if (!holds_chart(source.path)) continue;
        has_chart = true;
        if (!flags.release.empty()) source.chart.release = flags.release;
        if (!flags.kube_version.empty()) source.chart.kube_version = flags.kube_version;
        source.chart.values.append_range(flags.values);
        source.chart.apis.append_range(flags.apis);
        for (const auto& [key, value] : flags.set) source.chart.set[key] = value;
    }
    if (!has_chart && flags != ChartSettings())
        throw BadInput("values, --set, --release, --kube-version and --api are for a Helm chart, and no path is one");
    return named;
}

std::vector<yaml::Node> ManifestSource::read() const {
    const auto named = sources();
    if (named.empty()) {
        if (context.empty() && name_space.empty()) throw BadInput("give a path, or --context or --namespace");
        const kube::Client cluster(kube::read_kubeconfig({}, context));
        return fetch_objects(cluster, name_space.empty() ? cluster.default_namespace() : name_space);
    }
    std::vector<yaml::Node> objects;
    for (const auto& source : named) {
        objects.append_range(read_manifests(source, {}, {.tolerate_templates = true, .target = {name_space}}) |
                             std::views::as_rvalue);
    }
    const auto path_of = &Deployable::path;
    if (objects.empty())
        throw BadInput(
            fmt::format("{}: holds no Kubernetes object", fmt::join(std::views::transform(named, path_of), ", ")));
    if (std::ranges::any_of(named, holds_chart, path_of)) fmt::println(stderr, "{}", assumed_cluster_note());
    const auto count = std::ssize(objects);
    drop_uninstalled(objects);
    if (count > std::ssize(objects))
        fmt::println(stderr, "Left out: {} that a first install does not run.",
                     counted(count - std::ssize(objects), "hook"));
    return objects;
}

void add_repeated(CLI::App& command, const char* flag, std::vector<std::string>& values, const char* form,
                  const char* help) {
    command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

}  // namespace peakproof::cli
