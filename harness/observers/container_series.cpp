#include "harness/observers/container_series.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <tuple>

#include <fmt/ranges.h>

#include "clients/gauge_reader.hpp"
#include "support/numbers.hpp"
#include "support/series_labels.hpp"

namespace peakproof {
namespace {

struct SeriesName {
    std::string_view name;
    std::optional<double> ContainerSeries::* figure;
};

constexpr std::string_view cpu_series = "container_cpu_usage_seconds_total";
constexpr std::string_view time_series = "sampled_at";  // Ours, for the time of the CPU's sample.
constexpr auto series_names = std::to_array<SeriesName>({
    {cpu_series, &ContainerSeries::cpu_seconds},
    {"container_cpu_cfs_periods_total", &ContainerSeries::periods},
    {"container_cpu_cfs_throttled_periods_total", &ContainerSeries::throttled},
    {"container_memory_working_set_bytes", &ContainerSeries::working_set},
    {"container_memory_rss", &ContainerSeries::anonymous},
    {"container_oom_events_total", &ContainerSeries::oom_events},
    {time_series, &ContainerSeries::sampled_at},
});

/// Unset unless it is a number in a range that later arithmetic can hold.
std::optional<double> series_figure(std::string_view text, double most) {
    const auto value = whole_text_as<double>(text);
    return value >= 0 && value < most ? value : std::nullopt;
}

constexpr double most_bytes = 1e15;
constexpr double most_seconds = 1e11;

class SeriesCollector {
public:
    void add(std::string_view name, SeriesLabels& labels, std::optional<double> value) {
        const auto* known = std::ranges::find(series_names, name, &SeriesName::name);
        const auto container = labels["container"];
        const bool is_unnamed = labels["pod"].empty() && !runtime_id_in(labels["id"]).empty();
        // A pod's own cgroup has no container, and its sandbox has none or is called POD.
        if (known == series_names.end() || !value || container == "POD" || (container.empty() && !is_unnamed)) return;
        if ((name == cpu_series || name == time_series) && *value >= most_seconds) return;
        auto& series =
            found_[{std::string(labels["pod"]), std::string(labels["container"]), std::string(labels["id"])}];
        series.*known->figure = value;
    }

    std::vector<ContainerSeries> take() {
        std::vector<ContainerSeries> all;
        for (auto& [key, series] : found_) {
            std::tie(series.pod, series.container, series.cgroup) = key;
            all.push_back(std::move(series));
        }
        return all;
    }

private:
    std::map<std::tuple<std::string, std::string, std::string>, ContainerSeries> found_;
};

// The server drops every other label, and keeps one of each series where two jobs scrape a kubelet.
std::string series_query(const std::string& name_space) {
    return fmt::format(
        R"promql(max by (figure, pod, container, id) (label_replace({{__name__=~"{0}",{1}}}, "figure", "$1", "__name__", "(.+)")))promql"
        R"promql( or max by (figure, pod, container, id) (label_replace(timestamp({2}{{{1}}}), "figure", "{3}", "", "")))promql",
        fmt::join(series_names | std::views::transform(&SeriesName::name), "|"),
        fmt::format(R"(namespace="{}",container!="")", name_space), cpu_series, time_series);
}

}  // namespace

// It is named ID, or under systemd cri-containerd-ID.scope and the like.
std::string_view runtime_id_in(std::string_view cgroup) {
    constexpr std::size_t runtime_id_digits = 64;
    if (cgroup.ends_with(".scope")) cgroup = cgroup.substr(0, cgroup.rfind('.'));
    const auto id = cgroup.substr(cgroup.find_last_not_of("0123456789abcdef") + 1);
    return id.size() == runtime_id_digits ? id : "";
}

std::vector<ContainerSeries> series_in_kubelet_text(std::string_view text, std::string_view name_space) {
    SeriesCollector collector;
    for (const auto part : std::views::split(text, '\n')) {
        std::string_view rest(part);
        const auto name = rest.substr(0, rest.find('{'));
        if (!std::ranges::contains(series_names, name, &SeriesName::name)) continue;
        rest.remove_prefix(name.size());
        auto labels = take_labels(rest);
        if (!labels || (!(*labels)["namespace"].empty() && (*labels)["namespace"] != name_space)) continue;
        const auto space = rest.find(' ');
        collector.add(name, *labels, series_figure(rest.substr(0, space), most_bytes));
        if (name != cpu_series || space == std::string_view::npos) continue;
        const auto milliseconds = series_figure(rest.substr(space + 1), most_bytes);
        collector.add(time_series, *labels, milliseconds.transform([](double count) { return count / 1000; }));
    }
    return collector.take();
}

std::vector<ContainerSeries> series_in_prometheus(const std::string& url, const std::string& name_space) {
    SeriesCollector collector;
    const auto answer = query_prometheus(url, series_query(name_space));
    for (const auto& series : array_at(answer, "/data/result")) {
        const auto texts = texts_at(series, "/metric");
        SeriesLabels labels(texts.begin(), texts.end());
        collector.add(labels["figure"], labels, series_figure(text_at(series, "/value/1"), most_bytes));
    }
    return collector.take();
}

}  // namespace peakproof
