#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/evidence/run.hpp"
#include "checks/evidence/workloads.hpp"
#include "model/history/memory_trends.hpp"

namespace peakproof::inline facts {

/// One life of a container. It points into the history.
struct ContainerLife {
    struct Reading {
        Duration at;
        const ContainerUsage::Reading* used;
    };

    const ContainerStarted* start = nullptr;
    const Pod* pod = nullptr;
    const Timed<ContainerEnded>* end = nullptr;
    std::vector<Reading> readings;
};

std::vector<ContainerLife> containers_of(const History& history, const Workloads& workloads);

MemoryTrends memory_trends(const History& history, Duration at_least = MemoryTrends::shortest);

/// Whether a fault was taking the pod's memory, or had only just given it back.
bool under_memory_pressure(const History& history, const std::string& pod, Duration at);

/// The workloads that the run answers for: all on a lab cluster, and else those that it deployed, named or loaded.
std::set<std::string> rehearsed_workloads(const Run& run, const Workloads& workloads);

/// "web", or "web's container proxy" where the pod has several.
std::string container_in_words(const ContainerStarted& container, const std::vector<ContainerLife>& all);

}  // namespace peakproof::inline facts
