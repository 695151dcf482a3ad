#pragma once

#include <functional>
#include <vector>

#include "manifests/cluster_apis.hpp"
#include "model/scenario/deployable.hpp"
#include "support/files.hpp"
#include "support/yaml.hpp"

// Runs Helm and kustomize. Neither sees the user's kubeconfig.
namespace peakproof {

/// Ends the file name of what kustomize or Helm printed: lines count in their output.
inline constexpr std::string_view rendered_suffix = " (rendered)";

/// Where a chart is to be installed.
struct RenderTarget {
    std::string name_space;  ///< If empty, the chart sees "default", and its objects then state no namespace.
    std::function<ClusterApis()> cluster = lab_apis;
};

/// Each document bears the name of its template. Throws BadInput.
std::vector<yaml::Node> render_chart(const fs::path& chart, const ChartSettings& settings, const RenderTarget& target);
std::vector<yaml::Node> render_kustomization(const fs::path& recipe);
/// The default values of a chart in a .tgz file.
std::string packed_values(const fs::path& archive);

/// Whether it is from a chart's crds/ folder.
bool is_chart_definition(const yaml::Node& object);

}  // namespace peakproof
