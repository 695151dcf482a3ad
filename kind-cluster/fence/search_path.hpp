#pragma once

#include <set>
#include <string>

namespace peakproof::lab {

/// The names that a pod of `name_space` asked for and the cluster does not have, given its lookups that found nothing
/// in the cluster. A resolver tries each name with every suffix of its search path, and those tries are left out.
std::set<std::string> names_asked_for(const std::set<std::string>& lookups, const std::string& name_space);

}  // namespace peakproof::lab
