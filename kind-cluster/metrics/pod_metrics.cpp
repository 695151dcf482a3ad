#include "kind-cluster/metrics/pod_metrics.hpp"

#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "support/network.hpp"
#include "support/series_labels.hpp"
#include "support/text.hpp"

namespace peakproof::metrics {
namespace {

constexpr Duration shortest_rate = 1s;

std::string scrape_url(const json::value& pod) {
    auto annotations = texts_at(pod, "/metadata/annotations");
    const auto address = text_at(pod, "/status/podIP");
    if (annotations["prometheus.io/scrape"] != "true" || address.empty()) return {};
    const auto first_port = integer_at(pod, "/spec/containers/0/ports/0/containerPort").value_or(80);
    annotations.try_emplace("prometheus.io/port", std::to_string(first_port));
    annotations.try_emplace("prometheus.io/path", "/metrics");
    const auto& path = annotations["prometheus.io/path"];
    return fmt::format("http://{}:{}{}{}", url_host(address), parse_count(annotations["prometheus.io/port"]),
                       path.starts_with('/') ? "" : "/", path);
}

}  // namespace

std::optional<LabelledMetric> labelled_metric(std::string_view text, std::string_view name) {
    std::optional<LabelledMetric> metric;
    for (const auto& line : split(text, '\n')) {
        auto rest = trim(line);
        if (!rest.starts_with(name) || !rest.substr(name.size()).starts_with('{')) continue;
        rest.remove_prefix(name.size());
        const auto kind = take_labels(rest).value_or(SeriesLabels())["hpa"];
        double value = 0;
        const bool is_number =
            std::from_chars(rest.data(), rest.data() + rest.size(), value).ec == std::errc() && std::abs(value) < 1e15;
        if (is_number && (kind == "value" || kind == "rate"))
            metric = {(metric ? metric->total : 0) + value, kind == "rate"};
    }
    return metric;
}

std::optional<double> PodMetrics::read(const json::value& pod, const std::string& metric) {
    const auto url = scrape_url(pod);
    if (url.empty()) return std::nullopt;
    std::optional<LabelledMetric> found;
    try {
        found = labelled_metric(client_.send({.url = url, .timeout = 2s, .fresh_connection = true}).body, metric);
    } catch (const http::TransportError&) {
        return std::nullopt;
    }
    if (!found || !found->is_counter) return found.transform([](const LabelledMetric& gauge) { return gauge.total; });

    const std::scoped_lock lock(mutex_);
    auto& count =
        counts_.try_emplace({text_at(pod, "/metadata/uid"), metric}, Clock::now(), found->total).first->second;
    // A counter that fell has restarted from zero.
    const double rise = found->total >= count.total ? found->total - count.total : found->total;
    if (const auto elapsed = since(count.at); elapsed >= shortest_rate)
        count = {Clock::now(), found->total, rise / to_seconds(elapsed)};
    return count.rate;
}

void PodMetrics::forget_unused() {
    const std::scoped_lock lock(mutex_);
    std::erase_if(counts_, [](const auto& entry) { return since(entry.second.at) > 5min; });
}

}  // namespace peakproof::metrics
