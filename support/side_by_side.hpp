#pragma once

#include <future>
#include <ranges>
#include <vector>

namespace peakproof {

/// Calls `action` on every item at once, each on a thread of its own, so that a hundred pods take as long as the
/// slowest. Returns the results in order. If any throws, the first's exception is passed on once all have ended.
template <std::ranges::forward_range Items, class Action>
auto side_by_side(Items&& items, const Action& action) {
    using Result = std::invoke_result_t<Action, std::ranges::range_reference_t<Items>>;
    std::vector<std::future<Result>> calls;  // Each waits for its thread when it goes.
    for (auto item = std::ranges::begin(items); item != std::ranges::end(items); ++item)
        calls.push_back(std::async(std::launch::async, [&action, item] { return action(*item); }));
    if constexpr (std::is_void_v<Result>) {
        for (auto& call : calls) call.get();
    } else {
        std::vector<Result> results;
        results.reserve(calls.size());
        for (auto& call : calls) results.push_back(call.get());
        return results;
    }
}

}  // namespace peakproof
