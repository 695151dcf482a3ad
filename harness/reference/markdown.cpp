#include <algorithm>

#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "harness/reference/formats.hpp"
#include "harness/reference/wrapping.hpp"
#include "support/error.hpp"

namespace peakproof::reference {
namespace {

constexpr std::size_t page_width = 120;
constexpr std::string_view generated_mark =
    "<!-- Written by `./dev explain --write docs/reference`. Edit harness/reference/texts instead. -->";

struct Page {
    std::string file;
    std::string title;
    std::string opening;
};

Page page_for(Kind kind) {
    switch (kind) {
        case Kind::check:
            return {"checks.md", "Checks",
                    "[Checks and the verdict](../checks.md) has what they share, and the doubts that any of them can "
                    "have."};
        case Kind::fault:
            return {"faults.md", "Faults", "[Faults](../faults.md) tells how to time them, and how they work."};
        case Kind::key:
            return {"keys.md", "Keys of a scenario", "[Scenarios](../scenarios.md) tells how values are written."};
        case Kind::rule:
            return {
                "rules.md", "Audit rules",
                "To suppress one of the [audit](../audit.md)'s rules, annotate the workload or the object that it is "
                "about.\n"
                "The value is your reason, as in `ignore.peakproof.dev/no-drain: It keeps listening after SIGTERM`.\n"
                "In JSON and SARIF, a question has the severity `warning`."};
        case Kind::cause:
            return {"causes.md", "Causes",
                    "Each failure or doubt in `verdict.json` has one of these codes. Its own words give your figures."};
    }
    std::unreachable();
}

std::string link_to(Kind kind, const std::string& name) {
    return fmt::format("[`{}`]({}#{})", name, page_for(kind).file, boost::erase_all_copy(name, "."));
}

std::string table_of(const std::vector<Key>& keys) {
    std::string text = "| Key | Meaning |\n|---|---|\n";
    for (const auto& key : keys) {
        auto help = boost::replace_all_copy(key.help, "|", "\\|");
        if (!key.choices.empty()) help += fmt::format(" One of: `{}`.", fmt::join(key.choices, "`, `"));
        if (!key.topic.empty()) help += fmt::format(" See {}.", link_to(Kind::key, key.topic));
        text += fmt::format("| `{}`{} | {} |\n", key.path, key.required ? " (required)" : "", help);
    }
    return text;
}

std::string section_for(const Topic& topic) {
    auto text = fmt::format("\n{} {}\n", topic.group.empty() ? "##" : "###", topic.name);
    const auto add_paragraph = [&](const std::string& words) { text += '\n' + wrapped(words, page_width); };
    if (topic.example.empty()) {
        add_paragraph(std::string(trim(fmt::format("{} {}", topic.summary, fmt::join(topic.notes, " ")))));
        return text;
    }
    add_paragraph(topic.summary);
    text += fmt::format("\n```yaml\n{}```\n", topic.example);
    if (!topic.keys.empty()) text += '\n' + table_of(topic.keys);
    std::ranges::for_each(topic.notes, add_paragraph);
    std::vector<std::string> links;
    for (const auto& related : topic.related) {
        for (const auto& name : related.names) links.push_back(link_to(related.kind, name));
        add_paragraph(fmt::format("{} {}.", related.lead, fmt::join(std::exchange(links, {}), ", ")));
    }
    for (const auto& page : topic.pages)
        links.push_back(fmt::format("[{}](../{})", page.substr(0, page.find('#')), page));
    if (!links.empty()) add_paragraph(fmt::format("See also {}.", fmt::join(links, " and ")));
    return text;
}

}  // namespace

std::map<std::string, std::string> markdown_pages(const std::vector<Topic>& topics) {
    std::map<std::string, std::string> pages;
    std::string group;
    for (const auto& topic : topics) {
        const auto page = page_for(topic.kind);
        auto& text = pages[page.file];
        if (text.empty()) {
            text = fmt::format("{}\n\n# {}\n\n`peakproof explain NAME` prints any of these.\n{}\n", generated_mark,
                               page.title, page.opening);
        }
        if (std::exchange(group, topic.group) != topic.group && !group.empty()) text += fmt::format("\n## {}\n", group);
        text += section_for(topic);
    }
    return pages;
}

void write_pages(const std::vector<Topic>& topics, const fs::path& folder) {
    const auto pages = markdown_pages(topics);
    for (const auto& [name, text] : pages) {
        if (fs::exists(folder / name) && !read_file(folder / name).starts_with(generated_mark))
            throw BadInput(
                fmt::format("{} would be overwritten; give --write another folder", (folder / name).string()));
    }
    fs::create_directories(folder);
    for (const auto& [name, text] : pages) write_file(folder / name, text);
}

}  // namespace peakproof::reference
