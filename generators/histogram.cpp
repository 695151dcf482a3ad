#include "generators/histogram.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <hdr/hdr_histogram.h>

namespace peakproof {
namespace {

using Bucket = std::pair<Duration, std::int64_t>;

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

}  // namespace

void Histogram::record(Duration value, std::int64_t times) {
    if (times <= 0) return;
    const Duration top = top_of_bucket(value);
    const auto place = std::ranges::lower_bound(buckets_, top, {}, &Bucket::first);
    if (place != buckets_.end() && place->first == top) {
        place->second += times;
    } else {
        buckets_.emplace(place, top, times);
    }
}

void Histogram::merge(const Histogram& other) {
    std::vector<Bucket> merged;
    merged.reserve(buckets_.size() + other.buckets_.size());
    auto own = buckets_.cbegin();
    for (auto bucket : other.buckets_) {
        while (own != buckets_.cend() && own->first < bucket.first) merged.push_back(*own++);
        if (own != buckets_.cend() && own->first == bucket.first) bucket.second += own++->second;
        merged.push_back(bucket);
    }
    merged.insert(merged.end(), own, buckets_.cend());
    buckets_ = std::move(merged);
}

std::int64_t Histogram::count() const {
    return count_above(Duration::min());
}

std::int64_t Histogram::count_above(Duration limit) const {
    std::int64_t total = 0;
    for (const auto& [top, times] : buckets_) total += top > limit ? times : 0;
    return total;
}

Duration Histogram::percentile(double percent) const {
    // The nearest rank. The nudge keeps 99.9% of 1,000 at 999 despite binary fractions.
    auto rank = static_cast<std::int64_t>(std::ceil(percent / 100 * static_cast<double>(count()) - 1e-6));
    for (const auto& [top, times] : buckets_) {
        rank -= times;
        if (rank <= 0) return top;
    }
    return max();
}

Duration Histogram::max() const {
    return buckets_.empty() ? Duration{} : buckets_.back().first;
}

// Stored as [step, count, step, count, ...], each step in microseconds from the bucket before.
json::value Histogram::to_json() const {
    json::array stored;
    stored.reserve(2 * buckets_.size());
    Duration previous{};
    for (const auto& [top, times] : buckets_) {
        stored.emplace_back((top - std::exchange(previous, top)).count());
        stored.emplace_back(times);
    }
    return stored;
}

Histogram Histogram::from_json(const json::value& stored) {
    const auto& numbers = stored.as_array();
    Histogram histogram;
    histogram.buckets_.reserve(numbers.size() / 2);
    Duration top{};
    for (std::size_t index = 0; index < numbers.size(); index += 2) {
        const Duration step(numbers[index].to_number<std::int64_t>());
        const auto times = numbers.at(index + 1).to_number<std::int64_t>();
        if (step < Duration(index == 0 ? 0 : 1) || step > 2 * highest_value - top || times <= 0) {
            throw std::runtime_error("a stored histogram is damaged");
        }
        top += step;
        histogram.buckets_.emplace_back(top, times);
    }
    return histogram;
}

}  // namespace peakproof
