#pragma once

#include <string>

#include "checks/evidence/workloads.hpp"
#include "checks/verdict.hpp"
#include "harness/report/comparison.hpp"
#include "harness/report/markup.hpp"
#include "harness/report/sections.hpp"

namespace peakproof::report {

std::string html_page(const Run& run, const Verdict& verdict, const Contents& contents, const Comparison* baseline);
std::string markdown(const Run& run, const Verdict& verdict, const Contents& contents);
std::string junit(const Run& run, const Verdict& verdict);

/// A whole document in the report's style, which may load nothing.
std::string page(const std::string& title, const Markup& body);

// Parts of the page.

Markup html_table(const Section& section);
Markup pod_lanes(const History& history, const Verdict& verdict, const Workloads& workloads);
Markup crashes(const History& history);
/// Places an element along its parent, as `part` lies in `whole`.
Markup position_style(Span part, Span whole);

}  // namespace peakproof::report
