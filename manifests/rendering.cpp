#include "manifests/rendering.hpp"

#include <algorithm>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr std::string_view unstated_namespace = "default";

std::string renderer_named(const std::string& name) {
    if (const auto found = find_program(name)) return *found;
    if (const auto pinned = find_program(pinned_environment() / "bin" / name)) return *pinned;
    throw std::runtime_error(fmt::format("'{}' is needed, and is not on PATH. `peakproof setup` installs it.", name));
}

std::string rendered_by(const std::string& renderer, std::vector<std::string> arguments, const fs::path& input) {
    arguments.insert(arguments.begin(), renderer_named(renderer));
    const auto result = run_program({.arguments = std::move(arguments),
                                     .environment = {{"KUBECONFIG", "/dev/null"},
                                                     {"HELM_KUBECONTEXT", ""},
                                                     {"HELM_KUBEAPISERVER", ""},
                                                     {"HELM_KUBETOKEN", ""},
                                                     {"HELM_NAMESPACE", ""}},
                                     .timeout = 2min});
    if (result.exit_code != 0)
        throw BadInput(fmt::format("{}: {} failed: {}", input.string(), renderer, trim(result.errors)));
    return result.output;
}

// Helm would split a value at each comma. It reads {a,b} as a list, and that is kept.
std::string as_helm_value(std::string value) {
    if (value.starts_with('{') && value.ends_with('}')) return value;
    boost::replace_all(value, "\\", "\\\\");
    return boost::replace_all_copy(value, ",", "\\,");
}

std::vector<std::string> helm_arguments(const fs::path& chart, const ChartSettings& settings,
                                        const RenderTarget& target) {
    auto cluster = target.cluster();
    cluster.apis.append_range(settings.apis);
    std::vector<std::string> arguments{
        "template", "--include-crds",
        fmt::format("--namespace={}", target.name_space.empty() ? unstated_namespace : target.name_space),
        "--kube-version=" + (settings.kube_version.empty() ? cluster.version : settings.kube_version)};
    for (const auto& api : cluster.apis) arguments.push_back("--api-versions=" + api);
    for (const auto& file : settings.values) arguments.push_back("--values=" + fs::absolute(file).string());
    for (const auto& [key, value] : settings.set)
        arguments.push_back(fmt::format("--set={}={}", key, as_helm_value(value)));
    arguments.insert(arguments.end(),
                     {"--", settings.release.empty() ? "release" : settings.release, fs::absolute(chart).string()});
    return arguments;
}

// Helm begins a template's path with the chart's name, which need not be its folder's.
std::string template_name(const fs::path& chart, std::string_view source) {
    if (!source.starts_with("crds/")) source.remove_prefix(source.find('/') + 1);
    return (chart / source).lexically_normal().string().append(rendered_suffix);
}

void forget_unstated_namespace(yaml::Node& document) {
    if (auto* metadata = document.find("metadata")) {
        std::erase_if(metadata->children, [](const yaml::Node& field) {
            return field.key == "namespace" && field.text == unstated_namespace;
        });
    }
}

}  // namespace

std::vector<yaml::Node> render_chart(const fs::path& chart, const ChartSettings& settings, const RenderTarget& target) {
    constexpr std::string_view heading = "\n---\n# Source: ";
    const auto output = "\n" + rendered_by("helm", helm_arguments(chart, settings, target), chart);
    std::vector<yaml::Node> documents;
    for (auto next = output.find(heading); next != std::string::npos;) {
        const auto from = next + heading.size();
        next = output.find(heading, from);
        // With its last line break, which a block of text keeps.
        const auto part = std::string_view(output).substr(from, next == std::string::npos ? next : next + 1 - from);
        const auto source = part.substr(0, part.find('\n'));
        // Helm and kubectl both let a repeated key's last value win.
        documents.append_range(yaml::parse(part.substr(std::min(part.size(), source.size() + 1)),
                                           template_name(chart, source), yaml::RepeatedKey::last_wins) |
                               std::views::as_rvalue);
    }
    if (target.name_space.empty()) std::ranges::for_each(documents, forget_unstated_namespace);
    return documents;
}

std::vector<yaml::Node> render_kustomization(const fs::path& recipe) {
    return yaml::parse(rendered_by("kustomize", {"build", fs::absolute(recipe).parent_path()}, recipe),
                       recipe.string().append(rendered_suffix));
}

std::string packed_values(const fs::path& archive) {
    return rendered_by("helm", {"show", "values", fs::absolute(archive)}, archive);
}

bool is_chart_definition(const yaml::Node& object) {
    return object["kind"].text == "CustomResourceDefinition" && object.where.file &&
           object.where.file->ends_with(rendered_suffix) && object.where.file->contains("crds/");
}

}  // namespace peakproof
