#pragma once

#include <string>

#include "support/text.hpp"

namespace peakproof::reference {

/// Breaks a paragraph at spaces. The first line begins with `lead`, and the others with as many spaces.
inline std::string wrapped(const std::string& paragraph, std::size_t width, const std::string& lead = {}) {
    std::string text;
    auto line = lead;
    for (const auto& word : split(paragraph, ' ')) {
        if (line.size() > lead.size() && line.size() + 1 + word.size() > width) {
            text += line + '\n';
            line.assign(lead.size(), ' ');
        }
        line += line.size() > lead.size() ? ' ' + word : word;
    }
    return text + line + '\n';
}

}  // namespace peakproof::reference
