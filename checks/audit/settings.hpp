#pragma once

#include "checks/audit/report.hpp"
#include "manifests/container.hpp"
#include "manifests/names.hpp"

namespace peakproof::audit {

/// Variables, then the flags and Java properties on the command line.
std::vector<Variable> settings_of(const Container& container);

/// The first variable whose name ends in one of these.
const Variable* variable_ending(const Container& container, Words endings);

/// A variable's value as a count, or why that is unknown.
Figure figure_from(const Variable& variable);

/// Whether a word of its command ends in one of these.
bool runs(const Container& container, Words programs);

bool is_pool_variable(const std::string& name);

}  // namespace peakproof::audit
