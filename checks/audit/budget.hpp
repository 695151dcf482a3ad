#pragma once

#include <vector>

#include "checks/audit/model.hpp"

namespace peakproof::audit {

/// One for each database that has a client, then one for each pooler that has.
std::vector<Budget> work_out_budgets(const Model& model);

/// Fills in a budget's usable limit, its demand, and the largest safe size of each row.
void add_up(Budget& budget, const Model& model);

}  // namespace peakproof::audit
