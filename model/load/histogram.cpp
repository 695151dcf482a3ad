#include "model/load/histogram.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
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
void pack(char*& packed, std::int64_t number) {
    for (; number >= 0x80; number >>= 7) *packed++ = static_cast<char>(number | 0x80);
    *packed++ = static_cast<char>(number);
}

std::int64_t take_number(const char*& packed) {
    std::int64_t number = 0;
    for (int shift = 0;; shift += 7) {
        const auto byte = static_cast<unsigned char>(*packed++);
        number |= std::int64_t{byte & 0x7f} << shift;
        if (byte < 0x80) return number;
    }
}

[[noreturn]] void refuse_histogram() {
    throw std::runtime_error("a stored histogram is damaged");
}

/// A packed histogram begins with its count and its highest value, which answer most questions. Then comes twice each
/// bucket's count, plus one if a step follows. Most buckets are as far from the last as that was from the one before.
class Packer {
    using Bytes = char[];  // NOLINT(modernize-avoid-c-arrays): a vector would fill them with zeros first.

public:
    explicit Packer(std::size_t most_buckets)
        : body_(std::make_unique_for_overwrite<Bytes>(2 * longest_number * most_buckets)) {}

    void add(std::int64_t step, std::int64_t times) {
        if (step < (count_ == 0 ? 0 : 1) || step > 2 * highest_value.count() - top_ || times <= 0 ||
            times > most_counted - count_)
            refuse_histogram();
        top_ += step;
        count_ += times;
        const bool is_new = std::exchange(step_, step) != step;
        pack(end_, (2 * times) + (is_new ? 1 : 0));
        if (is_new) pack(end_, step);
    }

    std::string packed() const {
        if (count_ == 0) return {};
        std::array<char, 2 * longest_number> head{};
        char* head_end = head.data();
        pack(head_end, count_);
        pack(head_end, top_);
        std::string whole;
        whole.reserve(static_cast<std::size_t>((head_end - head.data()) + (end_ - body_.get())));
        whole.append(head.data(), head_end).append(body_.get(), end_);
        return whole;
    }

private:
    static constexpr std::size_t longest_number = 9;  ///< Bytes, of seven bits.
    static constexpr std::int64_t most_counted = std::int64_t{1} << 53;

    std::unique_ptr<Bytes> body_;
    char* end_ = body_.get();
    std::int64_t top_ = 0;
    std::int64_t step_ = 0;
    std::int64_t count_ = 0;
};

/// Takes "123" or "123," off a text that ends in a null. A long run has a billion of these, most of one digit.
inline std::int64_t take_digits(const char*& text) {
    constexpr std::ptrdiff_t most_digits = 16;
    if (*text >= '0' && *text <= '9' && text[1] == ',') return *std::exchange(text, text + 2) - '0';
    const char* const first = text;
    std::int64_t number = 0;
    for (; *text >= '0' && *text <= '9' && text - first < most_digits; ++text) number = (10 * number) + (*text - '0');
    if (text == first || (*first == '0' && text - first > 1) || (*text != ',' && *text != '\0')) refuse_histogram();
    if (*text == ',') ++text;
    return number;
}

}  // namespace

template <class Visitor>
void Histogram::for_each_bucket(Visitor visit) const {
    for (const auto& [top, times] : buckets_) visit(top, times);
    if (packed_.empty()) return;
    const char* next = packed_.data();
    take_number(next);
    take_number(next);
    Duration top{};
    Duration step{};
    for (const char* const end = packed_.data() + packed_.size(); next != end;) {
        const auto marked = take_number(next);
        if ((marked & 1) != 0) step = Duration(take_number(next));
        top += step;
        visit(top, marked >> 1);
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
    if (buckets_.empty() && packed_.empty()) {
        *this = other;
        return;
    }
    unpack();
    std::vector<Bucket> fresh;
    auto own = buckets_.begin();
    const auto end = buckets_.end();
    other.for_each_bucket([&](Duration top, std::int64_t times) {
        while (own != end && own->first < top) ++own;
        if (own != end && own->first == top) {
            (own++)->second += times;
        } else {
            fresh.emplace_back(top, times);
        }
    });
    const auto first_fresh = buckets_.insert(buckets_.end(), fresh.begin(), fresh.end());
    std::ranges::inplace_merge(buckets_, first_fresh);
}

std::int64_t Histogram::count() const {
    const char* head = packed_.data();
    return packed_.empty() ? count_above(Duration::min()) : take_number(head);
}

std::int64_t Histogram::count_above(Duration limit) const {
    if (limit >= max()) return 0;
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
    if (packed_.empty()) return buckets_.empty() ? Duration{} : buckets_.back().first;
    const char* head = packed_.data();
    take_number(head);
    return Duration(take_number(head));
}

// Stored as [step, count, step, count, ...], each step in microseconds from the bucket before.
json::value Histogram::to_json() const {
    json::array stored;
    stored.reserve(2 * (buckets_.size() + packed_.size()));
    Duration previous{};
    for_each_bucket([&](Duration top, std::int64_t times) {
        stored.emplace_back((top - std::exchange(previous, top)).count());
        stored.emplace_back(times);
    });
    return stored;
}

// A reader of many passes what stands between the array's brackets as a string, and so spares a value for each number.
Histogram Histogram::from_json(const json::value& stored) {
    Histogram histogram;
    if (const auto* text = stored.if_string()) {
        if (text->ends_with(',')) refuse_histogram();
        Packer packer((text->size() / std::string_view("1,1").size()) + 1);
        for (const char* next = text->c_str(); next != text->end();) {
            const auto step = take_digits(next);
            packer.add(step, take_digits(next));
        }
        histogram.packed_ = packer.packed();
        return histogram;
    }
    const auto& numbers = stored.as_array();
    Packer packer(numbers.size() / 2);
    for (std::size_t index = 0; index < numbers.size(); index += 2)
        packer.add(numbers[index].to_number<std::int64_t>(), numbers.at(index + 1).to_number<std::int64_t>());
    histogram.packed_ = packer.packed();
    return histogram;
}

json::object percentiles_json(const Histogram& histogram) {
    const auto at = [&](double percent) {
        return histogram.count() > 0 ? json::value(to_milliseconds(histogram.percentile(percent))) : json::value();
    };
    return {{"p50", at(50)}, {"p90", at(90)}, {"p99", at(99)}, {"max", at(100)}};
}

}  // namespace peakproof
