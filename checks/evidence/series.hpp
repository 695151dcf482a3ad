#pragma once

#include <functional>

#include "checks/evidence/timeline.hpp"

namespace peakproof::inline facts {

/// A figure that keeps its value until it changes. An empty one has no value, and throws if it is asked for one.
class Series {
public:
    struct Point {
        Duration at;
        double value = 0;
    };

    /// In time order.
    void add(Duration at, double value) { points_.push_back({at, value}); }
    bool empty() const { return points_.empty(); }
    /// Before the first point, its value.
    double at(Duration time) const;
    /// The value at the span's start, if it had one, and then each change in it.
    std::vector<Point> within(Span span) const;
    Point highest(Span span) const;
    Point lowest(Span span) const;
    /// The stretches in which the value was such.
    std::vector<Span> spans_where(Span span, const std::function<bool(double)>& such) const;

private:
    std::vector<Point> points_;
};

}  // namespace peakproof::inline facts
