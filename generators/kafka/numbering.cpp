#include "generators/kafka/numbering.hpp"

#include <ranges>
#include <utility>

#include "model/load/random.hpp"

namespace peakproof {
namespace {

constexpr std::int64_t ids_in_a_load = 1'000'000'000;
constexpr std::size_t id_digits = 16;
constexpr std::size_t most_marks = 1 << 16;

}  // namespace

std::int64_t first_message_id(std::uint64_t run, std::string_view load) {
    // Above any Unix time in microseconds, and below 2^53.
    return static_cast<std::int64_t>(3'000'000 + Random(run, load).below(6'000'000)) * ids_in_a_load;
}

void Numbering::schedule(std::int64_t number, Duration due) {
    if (number >= ids_in_a_load) throw std::runtime_error("at most 1,000,000,000 messages can be reconciled");
    const std::scoped_lock lock(mutex_);
    count_ = (number / shard_.count) + 1;
    mark({count_ - 1, due});
    while (marks_.size() > most_marks) {
        mark_every_ *= 2;
        for (const auto& each : std::exchange(marks_, {})) mark(each);
    }
}

void Numbering::mark(Mark next) {
    if (marks_.empty() || next.due - marks_.back().due >= mark_every_) marks_.push_back(next);
}

void Numbering::doubt(std::string_view contents) {
    const std::scoped_lock lock(mutex_);
    for (const auto index : indexes_in(contents)) doubted_.add(index, index + 1);
}

void Numbering::doubt_latest() {
    const std::scoped_lock lock(mutex_);
    doubted_.add(count_ - 1, count_);
}

void Numbering::end_transaction(std::int64_t next_number, bool committed) {
    const std::scoped_lock lock(mutex_);
    const auto began = std::exchange(transaction_began_, next_number / shard_.count);
    if (!committed) doubted_.add(began, transaction_began_);
}

void Numbering::end(Duration at) {
    const std::scoped_lock lock(mutex_);
    ended_ = at;
}

std::string Numbering::prefix() const {
    return std::to_string(first_id_ / ids_in_a_load);
}

std::vector<std::int64_t> Numbering::indexes_in(std::string_view text) const {
    constexpr std::string_view digits = "0123456789";
    const auto wanted = prefix();
    std::vector<std::int64_t> indexes;
    for (auto at = text.find(wanted); at != std::string_view::npos;) {
        const auto end = std::min(text.find_first_not_of(digits, at), text.size());
        if (end - at == id_digits && (at == 0 || !digits.contains(text[at - 1]))) {
            const std::int64_t number = std::stoll(std::string(text.substr(at, id_digits))) - first_id_;
            if (number % shard_.count == shard_.index) indexes.push_back(number / shard_.count);
        }
        at = text.find(wanted, end);
    }
    std::ranges::sort(indexes);
    indexes.erase(std::ranges::unique(indexes).begin(), indexes.end());
    return indexes;
}

std::int64_t Numbering::count() const {
    const std::scoped_lock lock(mutex_);
    return count_;
}

Duration Numbering::due(std::int64_t index) const {
    const std::scoped_lock lock(mutex_);
    return std::prev(std::ranges::upper_bound(marks_, index, {}, &Mark::index))->due;
}

NumberSet Numbering::doubted() const {
    const std::scoped_lock lock(mutex_);
    return doubted_;
}

std::optional<Duration> Numbering::ended() const {
    const std::scoped_lock lock(mutex_);
    return ended_;
}

}  // namespace peakproof
