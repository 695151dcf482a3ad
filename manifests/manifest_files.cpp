#include "manifests/manifest_files.hpp"

#include <algorithm>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "support/error.hpp"
#include "support/process.hpp"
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
        } else if (path.filename() == recipe_in(folder).filename()) {
            add_folder(folder);
        } else {
            add_text(read_file(path), path.string());
        }
        return std::move(objects_);
    }

private:
    /// The file that makes a folder a kustomization or a chart, if there is one.
    static fs::path recipe_in(const fs::path& folder) {
        std::error_code ignored;
        for (const auto* name : {"kustomization.yaml", "kustomization.yml", "Kustomization", "Chart.yaml"}) {
            if (fs::is_regular_file(folder / name, ignored)) return folder / name;
        }
        return {};
    }

    void add_folder(const fs::path& folder) {
        if (const auto recipe = recipe_in(folder); !recipe.empty()) return add_rendered(recipe);
        std::error_code error;
        if (!folders_read_.insert(fs::canonical(folder, error)).second) return;  // A link could lead in a circle.
        std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), fs::directory_iterator());
        if (error) throw BadInput(fmt::format("{}: {}", folder.string(), error.message()));
        std::ranges::sort(entries);
        for (const auto& entry : entries) {
            const auto& path = entry.path();
            if (path.filename().string().starts_with('.')) continue;
            const auto extension = boost::to_lower_copy(path.extension().string());
            if (entry.is_directory(error)) {
                add_folder(path);
            } else if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
                add_text(read_file(path), path.string());
            }
        }
    }

    std::vector<std::string> render_command(const fs::path& recipe) const {
        const auto folder = fs::absolute(recipe).parent_path().string();
        if (recipe.filename() != "Chart.yaml") return {"kustomize", "build", folder};
        std::vector<std::string> command{"helm", "template", "--skip-tests"};
        if (!options_.name_space.empty()) command.push_back("--namespace=" + options_.name_space);
        for (const auto& file : options_.values_files) command.push_back("--values=" + fs::absolute(file).string());
        command.insert(command.end(), {"--", options_.release, folder});
        return command;
    }

    void add_rendered(const fs::path& recipe) {
        const auto command = render_command(recipe);
        const auto result = run_program({.arguments = command, .timeout = 2min});
        if (result.exit_code != 0)
            throw BadInput(fmt::format("{}: {} failed: {}", recipe.string(), command[0], trim(result.errors)));
        for (auto& document : yaml::parse(result.output, recipe.string().append(rendered_suffix)))
            add_document(std::move(document));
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

}  // namespace peakproof
