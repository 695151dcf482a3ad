#pragma once

#include "checks/audit/report.hpp"
#include "manifests/container.hpp"

namespace peakproof::audit {

/// How many processes the container forks, each with a pool of its own.
Figure processes_in(const Container& container, const std::vector<Variable>& settings);

bool is_celery_worker(const Container& container);

}  // namespace peakproof::audit
