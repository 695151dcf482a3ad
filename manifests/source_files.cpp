#include "manifests/source_files.hpp"

#include <algorithm>
#include <set>

#include "manifests/manifest_files.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

void gather_texts(const yaml::Node& node, std::vector<std::string>& texts) {
    if (!node.text.empty()) texts.push_back(node.text);
    for (const auto& child : node.children) gather_texts(child, texts);
}

class SourceWalker {
public:
    SourceFiles walk(const fs::path& path) && {
        const auto folder = path.has_parent_path() ? path.parent_path() : ".";
        if (fs::is_directory(path)) {
            add_folder(path);
        } else if (path.extension() == ".tgz") {
            found_.others.push_back(path);
        } else if (path.filename() == recipe_in(folder).filename()) {
            add_folder(folder);
        } else {
            add_file(path);
        }
        return std::move(found_);
    }

private:
    void add_file(const fs::path& file) {
        if (!fs::is_regular_file(file)) throw BadInput(file.string() + " cannot be read twice");
        if (!std::ranges::contains(found_.texts, file)) found_.texts.push_back(file);
    }

    void add_folder(const fs::path& folder, bool is_templates = false) {
        if (!entered_.insert(fs::canonical(folder)).second) return;
        if (const auto recipe = recipe_in(folder); !recipe.empty())
            return recipe.filename() == chart_file ? add_chart(folder) : add_kustomization(recipe);
        for (const auto& entry : fs::directory_iterator(folder)) {
            if (entry.path().filename().string().starts_with('.')) continue;
            if (entry.is_directory()) {
                add_folder(entry.path(), is_templates);
            } else if (is_templates || has_manifest_extension(entry.path())) {
                add_file(entry.path());
            }
        }
    }

    void add_chart(const fs::path& folder) {
        for (const auto& entry : fs::directory_iterator(folder)) {
            const auto name = entry.path().filename();
            if (name == "values.yaml") {
                add_file(entry.path());
            } else if (name == "templates") {
                add_folder(entry.path(), true);
            } else if (name == "charts") {
                for (const auto& inner : fs::directory_iterator(entry.path()))
                    inner.is_directory() ? add_folder(inner.path()) : found_.others.push_back(inner.path());
            } else {
                found_.others.push_back(entry.path());
            }
        }
    }

    // Any text in it may name a file, alone or after "KEY=".
    void add_kustomization(const fs::path& recipe) {
        add_file(recipe);
        std::vector<std::string> texts;
        for (const auto& document : yaml::load(recipe)) gather_texts(document, texts);
        for (const auto& text : texts) {
            const fs::path named = text.substr(text.rfind('=') + 1);
            if (named.empty() || named.is_absolute()) continue;
            const auto path = (recipe.parent_path() / named).lexically_normal();
            std::error_code no_path;
            if (fs::is_regular_file(path, no_path)) {
                add_file(path);
            } else if (!recipe_in(path).empty()) {
                add_folder(path);
            }
        }
    }

    SourceFiles found_;
    std::set<fs::path> entered_;  ///< A link could lead in a circle.
};

}  // namespace

SourceFiles files_read_from(const fs::path& path) {
    return SourceWalker().walk(path);
}

}  // namespace peakproof
