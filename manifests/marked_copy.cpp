#include "manifests/marked_copy.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "manifests/manifest_files.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

// The first is no multiple of the step, so a mark that a template adds to or doubles is no other mark.
constexpr std::size_t first_mark = 1009;
constexpr std::size_t mark_step = 13;
constexpr std::size_t most_marks = 70'000;  ///< Helm writes a number of seven digits with an exponent.

constexpr std::string_view word_ends = " \t\r\"'\\=,:;&[]{}";

// As in "-w4".
std::size_t short_flag_length(std::string_view word) {
    return word.size() > 2 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0 ? 2 : 0;
}

void gather_texts(const yaml::Node& node, std::vector<std::string>& texts) {
    if (!node.text.empty()) texts.push_back(node.text);
    for (const auto& child : node.children) gather_texts(child, texts);
}

}  // namespace

std::string MarkedCopy::marked(std::string_view text, yaml::Location start) {
    std::string result;
    while (!text.empty()) {
        const auto line = text.substr(0, text.find('\n'));
        // A template's own numbers, as in `nindent 4`, must stay.
        result += line.contains("{{") ? std::string(line) : marked_line(line, start);
        result += text.substr(line.size(), 1);
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        if (start.line > 0) ++start.line;
    }
    return result;
}

std::string MarkedCopy::marked_line(std::string_view line, const yaml::Location& where) {
    std::string result;
    while (!line.empty()) {
        const auto word = line.substr(0, line.find_first_of(word_ends));
        const auto value = word.substr(short_flag_length(word));
        if (values_.contains(value) && marks_.size() < most_marks) {
            const auto unit = value.substr(std::min(value.size(), value.find_first_not_of("0123456789.")));
            const auto mark = fmt::format("{}{}", first_mark + (mark_step * marks_.size()), unit);
            marks_[mark] = {std::string(value), where};
            result.append(word.substr(0, word.size() - value.size())).append(mark);
        } else {
            result += word;
        }
        result += line.substr(word.size(), 1);
        line.remove_prefix(std::min(line.size(), word.size() + 1));
    }
    return result;
}

Deployable MarkedCopy::marked(Deployable source, const fs::path& folder) {
    source.path = copy_apart(folder / source.path);
    for (auto& file : source.chart.values) file = copy_apart(folder / file);
    return source;
}

std::optional<yaml::Location> MarkedCopy::origin(const std::string& value, const std::string& in_copy) const {
    const auto mark = marks_.find(in_copy);
    if (mark == marks_.end() || mark->second.value != value || in_copy == value) return std::nullopt;
    return mark->second.where;
}

fs::path MarkedCopy::copy_apart(const fs::path& path) {
    ++trees_;
    entered_.clear();
    const auto folder = path.has_parent_path() ? path.parent_path() : ".";
    if (fs::is_directory(path)) {
        copy_folder(path);
    } else if (path.extension() == ".tgz") {
        link_to(path);
    } else if (path.filename() == recipe_in(folder).filename()) {
        copy_folder(folder);
    } else {
        copy_file(path);
    }
    return copy_of(path);
}

fs::path MarkedCopy::copy_of(const fs::path& path) const {
    return temporary_.path() / std::to_string(trees_) / fs::absolute(path).lexically_normal().relative_path();
}

// Unset for what is there already, which may be the user's own file behind a link.
std::optional<fs::path> MarkedCopy::claim(const fs::path& path) const {
    auto copy = copy_of(path);
    if (fs::exists(fs::symlink_status(copy))) return std::nullopt;
    fs::create_directories(copy.parent_path());
    return copy;
}

void MarkedCopy::copy_file(const fs::path& file) {
    if (!fs::is_regular_file(file)) throw BadInput(file.string() + " cannot be read twice");
    const yaml::Location start{std::make_shared<const std::string>(file.lexically_normal().string()), 1};
    if (const auto copy = claim(file)) write_file(*copy, marked(read_file(file), start), Access::owner_only);
}

void MarkedCopy::link_to(const fs::path& path) const {
    if (const auto copy = claim(path)) fs::create_symlink(fs::absolute(path), *copy);
}

void MarkedCopy::copy_folder(const fs::path& folder, bool is_templates) {
    if (!entered_.insert(fs::canonical(folder)).second) return;
    if (const auto recipe = recipe_in(folder); !recipe.empty())
        return recipe.filename() == chart_file ? copy_chart(folder) : copy_kustomization(recipe);
    for (const auto& entry : fs::directory_iterator(folder)) {
        if (entry.path().filename().string().starts_with('.')) continue;
        if (entry.is_directory()) {
            copy_folder(entry.path(), is_templates);
        } else if (is_templates || has_manifest_extension(entry.path())) {
            copy_file(entry.path());
        }
    }
}

void MarkedCopy::copy_chart(const fs::path& folder) {
    for (const auto& entry : fs::directory_iterator(folder)) {
        const auto name = entry.path().filename();
        if (name == "values.yaml") {
            copy_file(entry.path());
        } else if (name == "templates") {
            copy_folder(entry.path(), true);
        } else if (name == "charts") {
            for (const auto& inner : fs::directory_iterator(entry.path()))
                inner.is_directory() ? copy_folder(inner.path()) : link_to(inner.path());
        } else if (name != "values.schema.json") {  // It could refuse a mark as too large.
            link_to(entry.path());
        }
    }
}

// Any text in it may name a file, alone or after "KEY=".
void MarkedCopy::copy_kustomization(const fs::path& recipe) {
    copy_file(recipe);
    std::vector<std::string> texts;
    for (const auto& document : yaml::load(recipe)) gather_texts(document, texts);
    for (const auto& text : texts) {
        const fs::path named = text.substr(text.rfind('=') + 1);
        if (named.empty() || named.is_absolute()) continue;
        const auto path = (recipe.parent_path() / named).lexically_normal();
        std::error_code no_path;
        if (fs::is_regular_file(path, no_path)) {
            copy_file(path);
        } else if (!recipe_in(path).empty()) {
            copy_folder(path);
        }
    }
}

}  // namespace peakproof
