#include "harness/observers/tally.hpp"

namespace peakproof {
namespace {

constexpr std::size_t ids_to_name = 5;
// A time from further before the message was due is not the time at which its row was written.
constexpr Duration clock_slack = 1s;

}  // namespace

void Tally::take(std::string_view text, std::optional<Duration> written) {
    for (const auto index : numbering_.indexes_in(text)) {
        if (index >= numbering_.count()) {
            ++so_far_.unexpected;
        } else if (found_.add(index, index + 1) == 0) {
            ++so_far_.duplicates;
        } else if (const auto due = numbering_.due(index); written && *written >= due - clock_slack) {
            so_far_.delay.record(std::max(*written - due, Duration{}));
        }
    }
}

Reconciled Tally::reconcile(const SourceId& output, Duration read_at) const {
    const auto count = numbering_.count();
    auto settled = numbering_.doubted();
    auto result = so_far_;
    result.output = output;
    result.agent = numbering_.agent();
    result.load_ended = numbering_.ended().value();
    result.read_at = read_at;
    result.perhaps = settled.size();
    result.acknowledged = count - result.perhaps;

    for (const auto& [from, to] : found_.runs()) settled.add(from, to);
    result.missing = count - settled.size();
    settled.add(count, count + 1);  // Closes a gap at the end.
    std::int64_t gap = 0;
    for (const auto& [from, to] : settled.runs()) {
        if (gap < from) {
            if (!result.first_missing_due) result.first_missing_due = numbering_.due(gap);
            result.last_missing_due = numbering_.due(from - 1);
        }
        for (; gap < from && result.missing_ids.size() < ids_to_name; ++gap)
            result.missing_ids.push_back(numbering_.id_of(gap));
        gap = to;
    }
    return result;
}

}  // namespace peakproof
