#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace peakproof {

/// Whole numbers kept as runs, so that its size follows the gaps and not the count.
class NumberSet {
public:
    /// Adds [from, to), and returns how many of them were new.
    std::int64_t add(std::int64_t from, std::int64_t to) {
        if (from >= to) return 0;
        const auto before = size_;
        auto run = runs_.upper_bound(from);
        if (run != runs_.begin() && std::prev(run)->second >= from) --run;
        for (; run != runs_.end() && run->first <= to; run = runs_.erase(run)) {
            from = std::min(from, run->first);
            to = std::max(to, run->second);
            size_ -= run->second - run->first;
        }
        runs_.emplace_hint(run, from, to);
        size_ += to - from;
        return size_ - before;
    }

    std::int64_t size() const { return size_; }
    const std::map<std::int64_t, std::int64_t>& runs() const { return runs_; }

private:
    std::map<std::int64_t, std::int64_t> runs_;  ///< From the first of each to one past its last.
    std::int64_t size_ = 0;
};

}  // namespace peakproof
