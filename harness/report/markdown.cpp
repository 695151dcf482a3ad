#include "harness/report/markdown.hpp"

#include <fmt/ranges.h>

#include "support/text.hpp"

namespace peakproof::report {

std::string escaped(std::string_view text) {
    std::string out;
    for (const char letter : printable(text)) {
        if (std::string_view("\\`*_[]<>|&~$#").contains(letter)) out += '\\';
        out += letter;
        // A backslash does not stop GitHub from making a mention; a word joiner does.
        if (letter == '@') out += "\u2060";
    }
    return out;
}

std::string table(const std::vector<std::string>& head, const std::vector<Row>& rows) {
    const auto line = [](std::vector<std::string> cells, bool bold) {
        for (auto& cell : cells) cell = bold && !cell.empty() ? fmt::format("**{}**", escaped(cell)) : escaped(cell);
        return fmt::format("| {} |\n", fmt::join(cells, " | "));
    };
    if (rows.empty()) return "";
    const auto columns = rows.front().cells.size();
    auto out = line(head.empty() ? std::vector<std::string>(columns) : head, false) +
               line(std::vector<std::string>(columns, "---"), false);
    for (const auto& row : rows) out += line(row.cells, row.tone == Row::Tone::bad);
    return out + '\n';
}

std::string sections_text(const std::vector<Section>& sections) {
    std::string out;
    for (const auto& section : sections) {
        out += fmt::format("### {}\n\n", escaped(section.title));
        if (!section.note.empty()) out += escaped(section.note) + "\n\n";
        out += table(section.head, section.rows);
    }
    return out;
}

}  // namespace peakproof::report
