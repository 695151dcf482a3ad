#pragma once

#include "harness/patch/change.hpp"
#include "harness/patch/neighbourhood.hpp"

/// What a program is told, in a variable, a ConfigMap, a flag, a URL or a mounted file.
/// Each changes `all`, the map of all objects, or throws Declined.
namespace peakproof::patch {

/// A pool, its overflow, processes or threads. Returns the other workloads whose setting changes with it.
std::vector<ObjectRef> set_count(yaml::Node& all, const Neighbourhood& near, const NewValue& change);

/// In the container's own `env`.
void set_variable(yaml::Node& all, const Neighbourhood& near, const std::string& container, const std::string& name,
                  const std::string& value);

/// Of a Redis that the manifests deploy. `key` is as redis.conf has it.
void set_redis_setting(yaml::Node& all, const Neighbourhood& near, const audit::Workload& server,
                       const std::string& key, const std::string& value);

/// The native sleep, unless the hook has a `sleep` command.
void set_pre_stop(yaml::Node& all, const Neighbourhood& near, const std::string& container, const std::string& seconds);

}  // namespace peakproof::patch
