#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "clients/http.hpp"
#include "support/json.hpp"

namespace peakproof::metrics {

struct LabelledMetric {
    double total = 0;  ///< Over its series.
    bool is_counter = false;
};

/// The series of one metric that carry hpa="value" or hpa="rate", in Prometheus's text format.
std::optional<LabelledMetric> labelled_metric(std::string_view text, std::string_view name);

/// Scrapes the pods that have the annotation prometheus.io/scrape, when an HPA asks. Any thread may call.
class PodMetrics {
public:
    /// A counter gives its rate since it was last asked for, so nothing the first time.
    std::optional<double> read(const json::value& pod, const std::string& metric);
    void forget_unused();

private:
    struct Count {
        Clock::time_point at;
        double total = 0;
        std::optional<double> rate;
    };

    http::Client client_;
    std::mutex mutex_;
    std::map<std::pair<std::string, std::string>, Count> counts_;  ///< By pod uid and metric.
};

}  // namespace peakproof::metrics
