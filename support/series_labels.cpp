#include "support/series_labels.hpp"

#include "support/text.hpp"

namespace peakproof {

std::optional<SeriesLabels> take_labels(std::string_view& rest) {
    SeriesLabels labels;
    while (rest.starts_with('{') || rest.starts_with(',')) {
        rest = trim(rest.substr(1));
        const auto quote = rest.find('"');
        if (rest.starts_with('}') || quote == std::string_view::npos) break;
        auto end = quote + 1;
        while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2U : 1U;
        if (end >= rest.size()) return std::nullopt;
        labels[trim(rest.substr(0, std::min(quote, rest.find('='))))] = rest.substr(quote + 1, end - quote - 1);
        rest = trim(rest.substr(end + 1));
    }
    if (!rest.starts_with('}')) return std::nullopt;
    rest = trim(rest.substr(1));
    return labels;
}

}  // namespace peakproof
