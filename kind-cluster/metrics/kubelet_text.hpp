#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace peakproof::metrics {

using Moment = std::chrono::sys_time<std::chrono::milliseconds>;
using PodKey = std::pair<std::string, std::string>;  ///< Namespace and name.

/// A figure that the kubelet left out is zero.
struct Reading {
    Moment at;
    double cpu_seconds = 0;  ///< Since the start.
    double memory_bytes = 0;
    std::optional<Moment> started;
};

struct Scrape {
    Reading node;
    std::map<PodKey, std::map<std::string, Reading>> pods;  ///< By container.
};

/// Reads a kubelet's /metrics/resource. Other series, and lines that make no sense, are passed over.
Scrape parse_kubelet_text(std::string_view text);

}  // namespace peakproof::metrics
