#include "harness/patch/line_diff.hpp"

#include <algorithm>

namespace peakproof::patch {

Lines lines_of(std::string_view text) {
    Lines lines;
    while (!text.empty()) {
        lines.push_back(text.substr(0, std::min(text.find('\n'), text.size()) + 1));
        text.remove_prefix(lines.back().size());
    }
    return lines;
}

// Myers's method. reach[d][a] is how far into `before` one gets with d edits, of which a add a line.
std::vector<Stretch> changed_lines(const Lines& before, const Lines& after) {
    std::vector<std::vector<std::size_t>> reach;
    const auto came_by_adding = [&](std::size_t edits, std::size_t added) {
        return added == edits || (added > 0 && reach[edits - 1][added - 1] > reach[edits - 1][added]);
    };
    const auto in_after = [](std::size_t old, std::size_t edits, std::size_t added) {
        return old + (2 * added) - edits;
    };
    std::size_t edits = 0;
    std::size_t added = 0;
    for (;; added = added == edits ? (++edits, 0) : added + 1) {
        if (added == 0) reach.emplace_back();
        std::size_t old = 0;
        if (edits > 0) old = came_by_adding(edits, added) ? reach[edits - 1][added - 1] : reach[edits - 1][added] + 1;
        auto now = in_after(old, edits, added);
        for (; old < before.size() && now < after.size() && before[old] == after[now]; ++old) ++now;
        reach.back().push_back(old);
        if (old >= before.size() && now >= after.size()) break;
    }

    std::vector<Stretch> stretches;
    while (edits > 0) {
        const std::size_t adds = came_by_adding(edits, added) ? 1 : 0;
        added -= adds;
        const auto old = reach[--edits][added];
        const auto now = in_after(old, edits, added);
        if (stretches.empty() || stretches.back().old_begin != old + 1 - adds)
            stretches.push_back({.old_end = old + 1 - adds, .new_end = now + adds});
        stretches.back().old_begin = old;
        stretches.back().new_begin = now;
    }
    std::ranges::reverse(stretches);
    return stretches;
}

}  // namespace peakproof::patch
