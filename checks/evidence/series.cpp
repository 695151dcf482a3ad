#include "checks/evidence/series.hpp"

namespace peakproof::inline facts {

double Series::at(Duration time) const {
    const auto next = std::ranges::upper_bound(points_, time, {}, &Point::at);
    return next == points_.begin() ? points_.at(0).value : std::prev(next)->value;
}

std::vector<Series::Point> Series::within(Span span) const {
    std::vector<Point> found;
    auto point = std::ranges::upper_bound(points_, span.from, {}, &Point::at);
    if (point != points_.begin()) found.push_back({span.from, std::prev(point)->value});
    for (; point != points_.end() && point->at <= span.to; ++point) {
        if (found.empty() || found.back().value != point->value) found.push_back(*point);
    }
    return found;
}

Series::Point Series::highest(Span span) const {
    const auto points = within(span);
    return points.empty() ? Point{span.from, at(span.from)} : std::ranges::max(points, {}, &Point::value);
}

Series::Point Series::lowest(Span span) const {
    const auto points = within(span);
    return points.empty() ? Point{span.from, at(span.from)} : std::ranges::min(points, {}, &Point::value);
}

std::vector<Span> Series::spans_where(Span span, const std::function<bool(double)>& such) const {
    std::vector<Span> spans;
    bool inside = false;
    for (const auto& point : within(span)) {
        if (such(point.value) == inside) continue;
        inside = !inside;
        if (inside) spans.push_back({point.at, span.to});
        if (!inside) spans.back().to = point.at;
    }
    return spans;
}

}  // namespace peakproof::inline facts
