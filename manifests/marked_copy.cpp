#include "manifests/marked_copy.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "manifests/source_files.hpp"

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
    const auto files = files_read_from(path);
    for (const auto& file : files.texts) copy_file(file);
    for (const auto& other : files.others) {
        if (other.filename() != "values.schema.json") link_to(other);  // It could refuse a mark as too large.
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
    const yaml::Location start{std::make_shared<const std::string>(file.lexically_normal().string()), 1};
    if (const auto copy = claim(file)) write_file(*copy, marked(read_file(file), start), Access::owner_only);
}

void MarkedCopy::link_to(const fs::path& path) const {
    if (const auto copy = claim(path)) fs::create_symlink(fs::absolute(path), *copy);
}

}  // namespace peakproof
