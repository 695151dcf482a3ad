#pragma once

#include <string>
#include <variant>

#include <boost/describe.hpp>

#include "model/history/identities.hpp"
#include "model/history/setting.hpp"
#include "support/yaml.hpp"

/// What to change in an application, in terms that do not depend on how its files are written.
namespace peakproof::patch {

/// A setting whose field depends on the manifests, as a pool may be a variable, a flag or a part of a URL.
struct NewValue {
    ObjectRef object;       ///< A workload, also for its autoscaler's settings; or a topic.
    std::string container;  ///< Empty for the workload's own settings, or where only one container has it.
    Setting setting = Setting::pool_size;
    std::string key;  ///< `Stated::key`, where the setting has several, as an autoscaler has a target for each metric.
    std::string to;   ///< As Kubernetes writes it: "6", "450m". A time is in whole seconds.
};

/// With `object`, any object may stand in the place of the workload, such as a Service.
BOOST_DEFINE_ENUM_CLASS(Part, workload, pod, container, autoscaler, disruption_budget, object)

/// A field that Kubernetes itself names.
struct NewField {
    ObjectRef workload;
    std::string container;
    Part part = Part::pod;          ///< Whose spec the path begins in. An autoscaler's is written as an HPA's.
    std::vector<std::string> path;  ///< Such as {"readinessProbe", "initialDelaySeconds"}.
    yaml::Node to;                  ///< A null takes the field away.
};

struct NewObject {
    ObjectRef beside;  ///< It goes where this workload is written.
    yaml::Node object;
};

struct DropObject {
    ObjectRef object;
};

struct NewVariable {
    ObjectRef workload;
    std::string container, name, to;
};

using Change = std::variant<NewValue, NewField, NewObject, DropObject, NewVariable>;

}  // namespace peakproof::patch
