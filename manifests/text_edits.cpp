#include "manifests/text_edits.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "manifests/file_settings.hpp"
#include "support/text.hpp"

namespace peakproof::manifest {
namespace {

// Each try reads the file again. No real file repeats one key with one value so often.
constexpr int most_places_tried = 200;

using SettingValues = std::multimap<std::string, std::string>;

bool is_part_of_name(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-' || letter == '_' || letter == '.';
}

SettingValues values_in(Variable file, const std::string& text) {
    file.value = text;
    SettingValues values;
    for (const auto& setting : settings_in_file(file)) values.emplace(setting.name, setting.value.value_or(""));
    return values;
}

constexpr std::string_view shell_quotes = "\"'";
constexpr std::string_view ends_of_word = " \t\n;)\"'";

// Where the value that begins at `from` ends. `open_quote` is the one before its flag, if there is one.
std::size_t end_of_value(const std::string& script, std::size_t from, char open_quote) {
    if (shell_quotes.contains(open_quote)) return std::min(script.find(open_quote, from), script.size());
    if (shell_quotes.contains(script[from]))
        return std::min(script.find(script[from], from + 1), script.size() - 1) + 1;
    auto end = from;
    // The bracket of a $(NAME) belongs to the word.
    for (int depth = 0; end < script.size() && (depth > 0 || !ends_of_word.contains(script[end])); ++end) {
        if (script[end] == '(') ++depth;
        if (script[end] == ')') --depth;
    }
    return end;
}

bool set_flag_in_script(std::string& script, const std::string& flag, const std::string& value) {
    bool found = false;
    for (auto at = script.find(flag); at != std::string::npos; at = script.find(flag, at + 1)) {
        const char before = at == 0 ? ' ' : script[at - 1];
        const auto after = at + flag.size();
        const auto from = script.find_first_not_of(" \t", after + 1);
        if (!ends_of_word.contains(before) || from == std::string::npos ||
            !std::string_view("= ").contains(script[after]))
            continue;
        const bool is_quoted = shell_quotes.contains(before) && script[after] == '=';
        const auto word = is_quoted ? value : shell_word(value);
        script.replace(from, end_of_value(script, from, is_quoted ? before : ' ') - from, word);
        at = from + word.size();
        found = true;
    }
    return found;
}

}  // namespace

bool replace_whole(std::string& text, const std::string& old, const std::string& replacement) {
    if (old.empty()) return false;
    std::string changed;
    std::size_t done = 0;
    for (auto at = text.find(old); at != std::string::npos; at = text.find(old, std::max(at + 1, done))) {
        const auto end = at + old.size();
        if ((at > 0 && is_part_of_name(old.front()) && is_part_of_name(text[at - 1])) ||
            (end < text.size() && is_part_of_name(old.back()) && is_part_of_name(text[end])))
            continue;
        changed.append(text, done, at - done).append(replacement);
        done = end;
    }
    if (done > 0) text = changed.append(text, done);
    return done > 0;
}

bool set_flag(yaml::Node& container, const std::string& flag, const std::string& value) {
    bool found = false;
    bool follows_flag = false;
    for (const auto* list : {"command", "args"}) {
        if (flag.empty() || !container[list]) continue;
        for (auto& word : container.find(list)->children) {
            const bool is_value = std::exchange(follows_flag, word.text == flag);
            if (is_value || word.text.starts_with(flag + "=")) {
                word.text = is_value ? value : fmt::format("{}={}", flag, value);
                word.quoted = found = true;
            } else {
                found |= set_flag_in_script(word.text, flag, value);
            }
        }
    }
    return found;
}

// It knows no format: it tries the value in each likely place, until the file reads as it should.
std::optional<std::string> with_setting(const Variable& file, const std::string& name, const std::string& value) {
    const auto text = file.value.value_or("");
    auto wanted = values_in(file, text);
    const auto key = name.substr(name.rfind('.') + 1);
    if (key.empty() || wanted.count(name) != 1) return {};
    const auto old = std::exchange(wanted.find(name)->second, value);
    if (value.empty()) wanted.erase(name);  // A file's reader passes over what is empty.
    int tried = 0;
    for (auto line = text.find(key); line != std::string::npos; line = text.find(key, line + 1)) {
        const auto end = std::min(text.find('\n', line), text.size());
        for (auto at = text.find(old, line + key.size()); at < end; at = text.find(old, at + 1)) {
            if (++tried > most_places_tried) return {};
            for (const auto& written : {value, '"' + value + '"'}) {
                auto changed = std::string(text).replace(at, old.size(), written);
                if (values_in(file, changed) == wanted) return changed;
            }
        }
    }
    return {};
}

}  // namespace peakproof::manifest
