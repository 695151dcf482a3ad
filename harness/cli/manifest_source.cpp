#include "harness/cli/manifest_source.hpp"

#include <fmt/ranges.h>

#include "harness/scenario/live_objects.hpp"

namespace peakproof::cli {

void ManifestSource::declare(CLI::App& command, const char* help) {
    auto* files = command.add_option("paths", paths, help);
    command.add_option("--context", context, "Read a live namespace in this kubeconfig context.")->excludes(files);
    command.add_option("--namespace", name_space, "The live namespace, or that of objects which state none.");
    add_repeated(command, "--values", values, "FILE", "A values file for a Helm chart.");
    command.add_option("--release", release, "The release name for a Helm chart.");
}

std::vector<yaml::Node> ManifestSource::read() const {
    if (paths.empty()) {
        if (context.empty() && name_space.empty()) throw BadInput("give a path, or --context or --namespace");
        const kube::Client cluster(kube::read_kubeconfig({}, context));
        return fetch_objects(cluster, name_space.empty() ? cluster.default_namespace() : name_space);
    }
    std::vector<yaml::Node> objects;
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

void add_repeated(CLI::App& command, const char* flag, std::vector<std::string>& values, const char* form,
                  const char* help) {
    command.add_option(flag, values, help)->type_name(form)->allow_extra_args(false);
}

}  // namespace peakproof::cli
