#include <algorithm>

#include <fmt/ranges.h>

#include "harness/reference/formats.hpp"
#include "harness/reference/wrapping.hpp"

namespace peakproof::reference {
namespace {

constexpr std::size_t terminal_width = 100;

std::string_view noun_for(Kind kind) {
    switch (kind) {
        case Kind::check:
            return "check";
        case Kind::fault:
            return "fault";
        case Kind::key:
            return "scenario key";
        case Kind::rule:
            return "audit rule";
        case Kind::cause:
            return "cause";
    }
    std::unreachable();
}

std::string plain_keys(const std::vector<Key>& keys) {
    std::size_t longest = 0;
    for (const auto& key : keys) longest = std::max(longest, key.path.size());
    std::string text;
    for (const auto& key : keys) {
        auto help = key.required ? "Required. " + key.help : key.help;
        if (!key.choices.empty()) help += fmt::format(" One of: {}.", fmt::join(key.choices, ", "));
        if (!key.topic.empty()) help += fmt::format(" See `peakproof explain {}`.", key.topic);
        text += wrapped(help, terminal_width, fmt::format("  {:<{}}  ", key.path, longest));
    }
    return text;
}

}  // namespace

std::string plain_text(const Topic& topic) {
    auto text = fmt::format("{} ({})\n", topic.name, noun_for(topic.kind));
    if (!topic.group.empty()) text += fmt::format("Group: {}\n", topic.group);
    const auto add_paragraph = [&](const std::string& words) { text += '\n' + wrapped(words, terminal_width); };
    add_paragraph(topic.summary);
    if (!topic.example.empty())
        text += fmt::format("\n    {}\n", fmt::join(split(trim(topic.example), '\n'), "\n    "));
    if (!topic.keys.empty()) text += '\n' + plain_keys(topic.keys);
    std::ranges::for_each(topic.notes, add_paragraph);
    for (const auto& related : topic.related)
        add_paragraph(fmt::format("{} {}.", related.lead, fmt::join(related.names, ", ")));
    if (!topic.pages.empty()) add_paragraph(fmt::format("See also docs/{}.", fmt::join(topic.pages, " and docs/")));
    return text;
}

std::string plain_index(const std::vector<Topic>& topics) {
    std::map<Kind, std::vector<std::string>> names;
    for (const auto& topic : topics) names[topic.kind].push_back(topic.name);
    std::string text;
    for (auto& [kind, list] : names) {
        std::ranges::sort(list);
        text += fmt::format("{}:\n{}\n", counted(std::ssize(list), noun_for(kind)),
                            wrapped(fmt::to_string(fmt::join(list, ", ")), terminal_width, "  "));
    }
    return text + "`peakproof explain NAME` explains any of them.\n";
}

}  // namespace peakproof::reference
