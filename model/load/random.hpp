#pragma once

#include <cstdint>
#include <string_view>

namespace peakproof {

/// SplitMix64. Unlike the standard distributions, it gives the same numbers with every compiler.
class Random {
public:
    /// Each `purpose` and `part` gets a sequence of its own from one seed.
    Random(std::uint64_t seed, std::string_view purpose, std::int64_t part = 0) : state_(seed) {
        for (const char letter : purpose) state_ = next() ^ static_cast<unsigned char>(letter);
        state_ = next() ^ static_cast<std::uint64_t>(part);
        state_ = next();
    }

    std::uint64_t next() {
        std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
        return mixed ^ (mixed >> 31);
    }

    double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }  ///< In [0, 1).
    std::uint64_t below(std::uint64_t bound) { return next() % bound; }

private:
    std::uint64_t state_;
};

}  // namespace peakproof
