#pragma once

#include "checks/evidence/workloads.hpp"
#include "checks/verdict.hpp"
#include "harness/report/chart_sheet.hpp"

namespace peakproof::report {

/// From what users saw, through the pods, to the servers behind them.
ChartSheet draw_charts(const Run& run, const Verdict& verdict, const Workloads& workloads);

/// Each workload's pods, where its requests waited, and its containers' CPU and memory.
void draw_workloads(ChartSheet& sheet, const History& history, const Workloads& workloads);
/// Databases, Redis, gateways and the user's own figures.
void draw_servers(ChartSheet& sheet, const Run& run, const Workloads& workloads);

/// The place of the chart that shows what a check speaks of; else of the first.
std::size_t chart_for(const CheckResult& check, const ChartSheet& sheet);

}  // namespace peakproof::report
