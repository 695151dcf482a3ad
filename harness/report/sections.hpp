#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checks/evidence/cost.hpp"
#include "checks/verdict.hpp"
#include "harness/report/comparison.hpp"

namespace peakproof::report {

struct Row {
    enum class Tone { plain, good, bad };

    std::vector<std::string> cells;
    Tone tone = Tone::plain;
    std::optional<Span> bar;  ///< Its place on the timeline.
};

/// What the page and the Markdown both say. A table with no `head` is a list of labelled facts.
struct Section {
    std::string title;
    std::string note;
    std::vector<std::string> head;
    std::vector<Row> rows;
};

/// What was rehearsed, and where.
std::vector<Row> rehearsal_facts(const Run& run, const Verdict& verdict);

/// Changes since the baseline, where scale-up time went, connection budgets, and the cost.
std::vector<Section> finding_sections(const Run& run, const Verdict& verdict, const Cost& cost,
                                      const Comparison* baseline);

/// Only what this system has, and no check asked about.
Section untested_section(const Run& run, const Verdict& verdict);

/// Why the run can be trusted, what it did not test, and how to repeat it.
std::vector<Section> trust_sections(const Run& run, const Verdict& verdict);

/// All three, worked out once for every format.
struct Contents {
    std::vector<Row> facts;
    std::vector<Section> findings;
    std::vector<Section> trust;
};

}  // namespace peakproof::report
