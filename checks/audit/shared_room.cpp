#include "checks/audit/shared_room.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

namespace peakproof::audit {
namespace {

bool can_be_resized(const BudgetRow& row) {
    const auto is_fixed = [](const Figure& part) { return part.origin == Origin::implied && part.setting.empty(); };
    return row.pool.value && !row.parts.empty() && std::ranges::none_of(row.parts, is_fixed);
}

// Workloads that share a ConfigMap share its setting. What is given, or left to a default, is each workload's own.
std::string place_of_setting(const BudgetRow& row) {
    const auto& part = row.parts.front();
    const bool is_written = part.origin != Origin::given && part.origin != Origin::by_default;
    return (is_written ? part.where.to_string() : std::to_string(row.workload_index)) + " " + part.setting + " " +
           shown(row.pool.value);
}

/// One pool size, and the rows that it holds for.
struct Dial {
    std::int64_t size = 0;
    std::int64_t least = 0;
};

class RoomSharer {
public:
    explicit RoomSharer(const Budget& budget) : rows_(budget.rows) {
        // Only the largest of Helm's early hooks is counted, so shrinking it would bring in the next.
        const auto hooks = std::ranges::count_if(rows_, [](const BudgetRow& row) { return row.pods.surge == 0; });
        std::map<std::string, std::size_t> by_setting;
        for (const auto& row : rows_) {
            const bool is_free = can_be_resized(row) && (row.pods.surge != 0 || hooks == 1);
            const auto index =
                is_free ? by_setting.try_emplace(place_of_setting(row), dials_.size()).first->second : dials_.size();
            const auto size = row.pool.value.value_or(0);
            if (index == dials_.size())
                dials_.push_back({size, is_free ? std::min(size, std::ssize(row.parts)) : size});
            dial_of_.push_back(index);
        }
    }

    /// Lowers the largest sizes to one level, then hands back what is left, the cheapest first.
    bool fit(const std::vector<std::size_t>& rows, std::int64_t room, Count Demand::* stage) {
        std::map<std::size_t, std::int64_t> pools;  // By dial.
        for (const auto row : rows) {
            auto& count = pools[dial_of_[row]];
            count = *plus(count, times(rows_[row].pods.*stage, rows_[row].processes.value).value_or(0));
        }
        std::erase_if(pools, [](const auto& entry) { return entry.second == 0; });
        const auto size_at = [&](std::size_t dial, std::int64_t level) {
            return std::clamp(level, dials_[dial].least, dials_[dial].size);
        };
        const auto wanted_at = [&](std::int64_t level) {
            Count total = 0;
            for (const auto& [dial, count] : pools) total = plus(total, times(count, size_at(dial, level)));
            return *total;
        };
        if (wanted_at(0) > room) return false;
        const auto levels = std::views::iota(std::int64_t{0}, room + 1);
        const auto level = std::ranges::distance(
                               levels.begin(), std::ranges::partition_point(
                                                   levels, [&](std::int64_t one) { return wanted_at(one) <= room; })) -
                           1;
        auto left = room - wanted_at(static_cast<std::int64_t>(level));
        std::vector<std::pair<std::size_t, std::int64_t>> cheapest_first(pools.begin(), pools.end());
        std::ranges::stable_sort(cheapest_first, {}, [](const auto& entry) { return entry.second; });
        for (const auto& [dial, count] : cheapest_first) {
            const auto size = size_at(dial, static_cast<std::int64_t>(level));
            const auto more = std::min(dials_[dial].size - size, left / count);
            dials_[dial].size = size + more;
            left -= more * count;
        }
        return true;
    }

    std::vector<Count> sizes() const {
        std::vector<Count> sizes;
        sizes.reserve(rows_.size());
        for (std::size_t row = 0; row < rows_.size(); ++row)
            sizes.push_back(rows_[row].pool.value ? Count(dials_[dial_of_[row]].size) : Count());
        return sizes;
    }

private:
    const std::vector<BudgetRow>& rows_;
    std::vector<Dial> dials_;
    std::vector<std::size_t> dial_of_;  ///< By row.
};

// An overflow that nothing states is left alone where it can be, as the program may have no setting for it.
std::int64_t overflow_within(const BudgetRow& row, std::int64_t size) {
    const auto overflow = row.overflow.value.value_or(0);
    const auto most = size - std::ssize(row.parts);
    if (row.overflow.origin == Origin::by_default && overflow <= most) return overflow;
    return std::min(most, *times(overflow, size) / *row.pool.value);
}

std::vector<Change> changes_to(const BudgetRow& row, std::int64_t size) {
    std::vector<Change> changes;
    const auto change = [&](const Figure& part, std::int64_t to, std::int64_t beyond = 0) {
        if (to != part.value.value_or(0))
            changes.push_back({{row.workload}, part.setting, *part.value, to, part.where, beyond});
    };
    const auto overflow = overflow_within(row, size);
    auto left = size - overflow;
    auto before = *row.pool.value - row.overflow.value.value_or(0);
    auto parts_after = std::ssize(row.parts);
    for (const auto& part : row.parts) {
        const auto to = std::clamp<std::int64_t>(*times(part.value, left) / std::max<std::int64_t>(1, before), 1,
                                                 left - --parts_after);
        change(part, to, row.parts.size() == 1 && overflow == row.overflow.value ? overflow : 0);
        left -= to;
        before -= *part.value;
    }
    if (!changes.empty() && exceeds(row.threads.value, size) && row.threads.setting != changes.back().setting)
        changes.back().threads = row.threads.setting;
    change(row.overflow, overflow);
    return changes;
}

}  // namespace

std::vector<Count> share_room(const Budget& budget, Count Demand::* stage) {
    RoomSharer sharer(budget);
    std::vector<std::size_t> all(budget.rows.size());
    std::ranges::iota(all, std::size_t{0});
    // Helm's early hooks count at the peak alone.
    for (const auto moment : {stage, &Demand::peak}) {
        for (const auto& user : budget.users) {
            if (!sharer.fit(user.rows, *user.limit.value, moment)) return {};
        }
        if (budget.usable && !sharer.fit(all, *budget.usable, moment)) return {};
    }
    return sharer.sizes();
}

std::vector<Change> changes_for(const Budget& budget, const std::vector<Count>& sizes) {
    std::vector<Change> changes;
    std::map<std::string, std::pair<std::size_t, std::size_t>> by_setting;  // Where its changes begin and end.
    for (std::size_t index = 0; index < sizes.size(); ++index) {
        const auto& row = budget.rows[index];
        if (sizes[index] == row.pool.value) continue;
        const auto [found, is_new] = by_setting.try_emplace(place_of_setting(row), changes.size(), 0);
        auto& [begin, end] = found->second;
        if (is_new) {
            changes.append_range(changes_to(row, *sizes[index]));
            end = changes.size();
        }
        for (auto one = begin; one < end; ++one) {
            if (changes[one].workloads.back() != row.workload) changes[one].workloads.push_back(row.workload);
        }
    }
    return changes;
}

}  // namespace peakproof::audit
