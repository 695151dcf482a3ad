#include "model/load/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <hdr/hdr_histogram.h>

namespace peakproof {
namespace {

constexpr Duration highest_value = std::chrono::years(1);
constexpr int significant_figures = 3;

Duration top_of_bucket(Duration value) {
    // Only the layout is used: the counts live in the sparse vector.
    static const hdr_histogram layout = [] {
        hdr_histogram_bucket_config configuration{};
        hdr_calculate_bucket_config(1, highest_value.count(), significant_figures, &configuration);
        hdr_histogram empty{};
        hdr_init_preallocated(&empty, &configuration);
        return empty;
    }();
    return Duration(hdr_next_non_equivalent_value(&layout, std::clamp(value, Duration{}, highest_value).count()) - 1);
}

// Seven bits to a byte, lowest first. The top bit says that more follow.
void pack(std::string& packed, std::int64_t number) {
    for (; number >= 0x80; number >>= 7) packed += static_cast<char>(number | 0x80);
    packed += static_cast<char>(number);
}

std::int64_t take_number(const char*& packed) {
    std::int64_t number = 0;
    for (int shift = 0;; shift += 7) {
        const auto byte = static_cast<unsigned char>(*packed++);
        number |= std::int64_t{byte & 0x7f} << shift;
        if (byte < 0x80) return number;
    }
}

}  // namespace

template <class Visitor>
void Histogram::for_each_bucket(Visitor visit) const {
    for (const auto& [top, times] : buckets_) visit(top, times);
    Duration top{};
    for (const char *next = packed_.data(), *end = next + packed_.size(); next != end;) {
        top += Duration(take_number(next));
        visit(top, take_number(next));
    }
}

void Histogram::unpack() {
    if (packed_.empty()) return;
    std::vector<Bucket> buckets;
    for_each_bucket([&](Duration top, std::int64_t times) { buckets.emplace_back(top, times); });
    buckets_ = std::move(buckets);
    packed_ = std::string();
}

void Histogram::record(Duration value, std::int64_t times) {
    if (times <= 0) return;
    unpack();
    const Duration top = top_of_bucket(value);
    const auto place = std::ranges::lower_bound(buckets_, top, {}, &Bucket::first);
    if (place != buckets_.end() && place->first == top) {
        place->second += times;
    } else {
        buckets_.emplace(place, top, times);
    }
}

void Histogram::merge(const Histogram& other) {
    unpack();
    std::vector<Bucket> fresh;
    auto own = buckets_.begin();
    other.for_each_bucket([&](Duration top, std::int64_t times) {
        while (own != buckets_.end() && own->first < top) ++own;
        if (own != buckets_.end() && own->first == top) {
            own->second += times;
        } else {
            fresh.emplace_back(top, times);
        }
    });
    const auto first_fresh = buckets_.insert(buckets_.end(), fresh.begin(), fresh.end());
    std::ranges::inplace_merge(buckets_, first_fresh);
}

std::int64_t Histogram::count() const {
    return count_above(Duration::min());
}

std::int64_t Histogram::count_above(Duration limit) const {
    std::int64_t total = 0;
    for_each_bucket([&](Duration top, std::int64_t times) { total += top > limit ? times : 0; });
    return total;
}

Duration Histogram::percentile(double percent) const {
    // The nearest rank. The nudge keeps 99.9% of 1,000 at 999 despite binary fractions.
    const auto rank = static_cast<std::int64_t>(std::ceil(percent / 100 * static_cast<double>(count()) - 1e-6));
    Duration found{};
    std::int64_t below = 0;
    for_each_bucket([&](Duration top, std::int64_t times) {
        if (below == 0 || below < rank) found = top;
        below += times;
    });
    return found;
}

Duration Histogram::max() const {
    Duration highest{};
    for_each_bucket([&](Duration top, std::int64_t /*times*/) { highest = top; });
    return highest;
}

// Stored as [step, count, step, count, ...], each step in microseconds from the bucket before.
json::value Histogram::to_json() const {
    json::array stored;
    stored.reserve(2 * buckets_.size() + packed_.size());
    Duration previous{};
    for_each_bucket([&](Duration top, std::int64_t times) {
        stored.emplace_back((top - std::exchange(previous, top)).count());
        stored.emplace_back(times);
    });
    return stored;
}

Histogram Histogram::from_json(const json::value& stored) {
    const auto& numbers = stored.as_array();
    Histogram histogram;
    histogram.packed_.reserve(2 * numbers.size());
    Duration top{};
    for (std::size_t index = 0; index < numbers.size(); index += 2) {
        const Duration step(numbers[index].to_number<std::int64_t>());
        const auto times = numbers.at(index + 1).to_number<std::int64_t>();
        if (step < Duration(index == 0 ? 0 : 1) || step > 2 * highest_value - top || times <= 0) {
            throw std::runtime_error("a stored histogram is damaged");
        }
        top += step;
        pack(histogram.packed_, step.count());
        pack(histogram.packed_, times);
    }
    histogram.packed_.shrink_to_fit();
    return histogram;
}

json::object percentiles_json(const Histogram& histogram) {
    const auto at = [&](double percent) {
        return histogram.count() > 0 ? json::value(to_milliseconds(histogram.percentile(percent))) : json::value();
    };
    return {{"p50", at(50)}, {"p90", at(90)}, {"p99", at(99)}, {"max", at(100)}};
}

}  // namespace peakproof
