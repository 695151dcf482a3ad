#pragma once

#include "checks/audit/data_sources.hpp"
#include "checks/audit/report.hpp"

namespace peakproof::audit {

/// The size that a pool has when nothing sets it. `library` may be empty: the container's variables then tell it.
/// Throws BadInput on a library that it does not know.
Figure default_pool(const Container& container, const DataSource& source, const std::string& library);

/// What SQLAlchemy opens beyond its pool size; 0 for any other library.
Figure pool_overflow(const Container& container, const DataSource& source, const std::string& library);

}  // namespace peakproof::audit
