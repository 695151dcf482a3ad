#pragma once

#include "harness/patch/change.hpp"
#include "harness/patch/neighbourhood.hpp"

/// Each changes `all`, the map of all objects, in the spelling of the kind of object that has the field.
namespace peakproof::patch {

/// `path` is as Kubernetes' own objects have it. A step into a list is an index or a name.
void set_field(yaml::Node& all, const Neighbourhood& near, Part part, const std::string& container, Steps path,
               const yaml::Node& value);

/// `metric` is as the audit names it, and may be empty where there is only one.
void set_target(yaml::Node& all, const Neighbourhood& near, const std::string& metric, const std::string& target);
void set_target_type(yaml::Node& all, const Neighbourhood& near, const std::string& metric, const std::string& type);

/// The first, where no name is given.
const audit::Container& container_named(const audit::Workload& workload, const std::string& name);

}  // namespace peakproof::patch
