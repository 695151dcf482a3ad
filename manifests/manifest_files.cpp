#include "manifests/manifest_files.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "manifests/hooks.hpp"
#include "manifests/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/yaml_template.hpp"

namespace peakproof {
namespace {

using yaml::Node;

class ManifestReader {
public:
    explicit ManifestReader(const ManifestOptions& options) : options_(options) {}

    std::vector<Node> read(const fs::path& path) && {
        const auto folder = path.has_parent_path() ? path.parent_path() : ".";
        std::error_code ignored;
        if (path == "-") {
            add_text(read_file("/dev/stdin"), "stdin");
        } else if (fs::is_directory(path, ignored)) {
            add_folder(path);
        } else if (path.extension() == ".tgz") {
            add_chart(path);
        } else if (path.filename() == recipe_in(folder).filename()) {
            add_folder(folder);
        } else {
            add_text(read_file(path), path.string());
        }
        return std::move(objects_);
    }

private:
    bool is_passed_over(const fs::path& path) const {
        std::error_code ignored;
        return options_.passed_over.contains(fs::canonical(path, ignored));
    }

    void add_folder(const fs::path& folder) {
        if (is_passed_over(folder) || is_passed_over(recipe_in(folder))) return;
        if (const auto recipe = recipe_in(folder); !recipe.empty()) return add_rendered(recipe);
        std::error_code error;
        if (!folders_read_.insert(fs::canonical(folder, error)).second) return;  // A link could lead in a circle.
        std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), fs::directory_iterator());
        if (error) throw BadInput(fmt::format("{}: {}", folder.string(), error.message()));
        std::ranges::sort(entries);
        for (const auto& entry : entries) {
            const auto& path = entry.path();
            if (path.filename().string().starts_with('.') || is_passed_over(path)) continue;
            if (entry.is_directory(error)) {
                add_folder(path);
            } else if (has_manifest_extension(path)) {
                add_text(read_file(path), path.string());
            }
        }
    }

    void add_rendered(const fs::path& recipe) {
        if (recipe.filename() == chart_file) return add_chart(recipe.parent_path());
        for (auto& document : render_kustomization(recipe)) add_document(std::move(document));
    }

    void add_chart(const fs::path& chart) {
        for (auto& document : render_chart(chart, options_.chart, options_.target)) add_document(std::move(document));
    }

    void add_text(std::string_view text, const std::string& name) {
        for (auto& document : options_.tolerate_templates ? yaml::parse_template(text, name) : yaml::parse(text, name))
            add_document(std::move(document));
    }

    void add_document(Node document) {
        const std::string kind = document["kind"].text;
        if (document.kind == Node::Kind::sequence) {
            for (auto& item : document.children) add_document(std::move(item));
        } else if (auto* items = document.find("items"); items != nullptr && kind.ends_with("List")) {
            for (auto& item : items->children) {
                // The API leaves these out of the items of a typed list, such as a DeploymentList.
                if (!item["kind"]) {
                    item.children.push_back(document["apiVersion"]);
                    item.children.emplace_back(document["kind"]).text.resize(kind.size() - 4);
                }
                inherit_hook(document, item);
                add_document(std::move(item));
            }
        } else if (kind.empty() && document["apiVersion"] && document["metadata"]) {
            throw BadInput(fmt::format("{}: this object has no kind", document.where.to_string()));
        } else if (!kind.empty() && (document["metadata"] || document["spec"])) {
            if (!document["apiVersion"])
                throw BadInput(fmt::format("{}: this {} has no apiVersion", document.where.to_string(), kind));
            if (!options_.tolerate_templates) refuse_unfilled_images(document["spec"]);
            objects_.push_back(std::move(document));
        }
    }

    // In quotes a placeholder is valid YAML, and the API server accepts any text as an image.
    static void refuse_unfilled_images(const Node& node) {
        if (node.key == "image" && node.text.contains("{{"))
            throw BadInput(fmt::format("{}: the image is an unfilled template", node.where.to_string()));
        for (const auto& child : node.children) refuse_unfilled_images(child);
    }

    const ManifestOptions& options_;
    std::set<fs::path> folders_read_;
    std::vector<Node> objects_;
};

}  // namespace

std::vector<Node> read_manifests(const fs::path& path, const ManifestOptions& options) {
    return ManifestReader(options).read(path);
}

std::vector<Node> read_manifests(const Deployable& source, const fs::path& folder, ManifestOptions options) {
    const auto path = (folder / source.path).lexically_normal();
    if (source.chart != ChartSettings() && fs::exists(path) && !holds_chart(path))
        throw BadInput(fmt::format("{} is no Helm chart, so takes no values or release", path.string()));
    options.chart = source.chart;
    for (auto& file : options.chart.values) file = folder / file;
    return read_manifests(path, options);
}

fs::path recipe_in(const fs::path& folder) {
    std::error_code ignored;
    for (const auto* name : {"kustomization.yaml", "kustomization.yml", "Kustomization", chart_file}) {
        if (fs::is_regular_file(folder / name, ignored)) return folder / name;
    }
    return {};
}

bool has_manifest_extension(const fs::path& file) {
    const auto extension = boost::to_lower_copy(file.extension().string());
    return extension == ".yaml" || extension == ".yml" || extension == ".json";
}

std::vector<std::string> unread_manifests(const fs::path& folder) {
    std::vector<std::string> files;
    std::error_code ignored;
    if (!recipe_in(folder).empty()) return files;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, ignored), end;
         entry != end; entry.increment(ignored)) {
        const auto& path = entry->path();
        const auto name = path.filename().string();
        if (name.starts_with('.') || !recipe_in(path).empty()) entry.disable_recursion_pending();
        if (name.starts_with('.') || !entry->is_regular_file(ignored) ||
            entry->file_size(ignored) > largest_input_bytes)
            continue;
        const bool is_template =
            manifest::one_of(path.extension().string(),
                             {".jsonnet", ".cue", ".j2", ".jinja", ".tmpl", ".tpl", ".gotmpl", ".template", ".erb"});
        const auto text = is_template ? manifest::lower(read_file(path)) : "";
        if (name.starts_with("helmfile.y") || path.extension() == ".tgz" || text.contains("deployment") ||
            text.contains("statefulset"))
            files.push_back(path.string());
    }
    std::ranges::sort(files);
    return files;
}

bool holds_chart(const fs::path& path) {
    std::error_code not_a_folder;
    return path.extension() == ".tgz" || path.filename() == chart_file ||
           std::ranges::any_of(
               fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied, not_a_folder),
               [](const fs::directory_entry& entry) { return entry.path().filename() == chart_file; });
}

std::string assumed_cluster_note() {
    return fmt::format(
        "With no cluster to ask, charts are rendered for Kubernetes {} with KEDA and nais. A chart's `kube_version` "
        "and "
        "`apis` change that.",
        lab_apis().version);
}

}  // namespace peakproof
