#include "checks/facts/series.hpp"

#include <set>

namespace peakproof::inline facts {
namespace {

Series workload_series(const History& history, const std::string& workload, std::int64_t WorkloadState::* field) {
    Series series;
    for (const auto& state : history.all<WorkloadState>()) {
        if (state.name == workload) series.add(state.at, static_cast<double>(state.*field));
    }
    return series;
}

}  // namespace

double Series::at(Duration time) const {
    const auto next = std::ranges::upper_bound(points_, time, {}, &Point::at);
    return next == points_.begin() ? 0 : std::prev(next)->value;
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
    return points.empty() ? Point{span.from} : std::ranges::max(points, {}, &Point::value);
}

Series::Point Series::lowest(Span span) const {
    const auto points = within(span);
    return points.empty() ? Point{span.from} : std::ranges::min(points, {}, &Point::value);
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

Series gauge_series(const History& history, const std::string& observer) {
    Series series;
    for (const auto& sample : history.all<GaugeSample>()) {
        if (sample.gauge == observer) series.add(sample.at, sample.value);
    }
    return series;
}

Series ready_series(const History& history, const std::string& workload) {
    return workload_series(history, workload, &WorkloadState::ready);
}

Series desired_series(const History& history, const std::string& workload) {
    return workload_series(history, workload, &WorkloadState::desired);
}

Series endpoint_series(const History& history, const std::string& service) {
    Series series;
    std::set<std::string_view> ready;
    for (const auto& endpoint : history.all<EndpointState>()) {
        if (endpoint.service != service) continue;
        // Until its first endpoint appears, a Service has none.
        if (series.empty()) series.add(0s, 0);
        ready.erase(endpoint.pod);
        if (endpoint.ready && !endpoint.gone) ready.insert(endpoint.pod);
        series.add(endpoint.at, static_cast<double>(ready.size()));
    }
    return series;
}

}  // namespace peakproof::inline facts
