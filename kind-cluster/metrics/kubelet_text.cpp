#include "kind-cluster/metrics/kubelet_text.hpp"

#include "support/numbers.hpp"
#include "support/series_labels.hpp"
#include "support/text.hpp"

namespace peakproof::metrics {
namespace {

/// Zero unless it is a number in a range that later arithmetic can hold.
double figure(std::string_view text) {
    const double value = whole_text_as<double>(text).value_or(0);
    return value > 0 && value < 1e15 ? value : 0;
}

Moment moment(double milliseconds) {
    return Moment(std::chrono::milliseconds(static_cast<std::int64_t>(milliseconds)));
}

void read_line(std::string_view line, Scrape& scrape) {
    const auto name = line.substr(0, line.find_first_of("{ "));
    auto rest = line.substr(name.size());
    Reading* reading = &scrape.node;
    if (name.starts_with("container_") && rest.starts_with('{')) {
        auto labels = take_labels(rest).value_or(SeriesLabels());
        const auto label = [&](std::string_view key) { return std::string(labels[key]); };
        if (label("container").empty()) return;
        reading = &scrape.pods[{label("namespace"), label("pod")}][label("container")];
    } else if (!name.starts_with("node_")) {
        return;
    }

    auto fields = split(trim(rest), ' ');
    fields.resize(2);
    const double value = figure(fields[0]);
    if (name.ends_with("_cpu_usage_seconds_total")) {
        reading->cpu_seconds = value;
        reading->at = moment(figure(fields[1]));
    } else if (name.ends_with("_memory_working_set_bytes")) {
        reading->memory_bytes = value;
    } else if (name.ends_with("_start_time_seconds") && value > 0) {
        reading->started = moment(value * 1000);
    }
}

}  // namespace

Scrape parse_kubelet_text(std::string_view text) {
    Scrape scrape;
    for (const auto& line : split(text, '\n')) read_line(line, scrape);
    return scrape;
}

}  // namespace peakproof::metrics
