#pragma once

#include "checks/audit/model.hpp"
#include "harness/patch/sources.hpp"

namespace peakproof::patch {

/// The objects of one namespace, tied together as the audit ties them. What it does not find, it throws as Declined.
class Neighbourhood {
public:
    Neighbourhood(const Sources& sources, const yaml::Node& all, const ObjectRef& subject);

    const ObjectRef& subject() const { return subject_; }
    const std::vector<yaml::Node>& objects() const { return objects_; }
    const audit::Model& model() const { return model_; }

    const yaml::Node& object() const;
    /// Also for a subject that is its autoscaler.
    const audit::Workload& workload() const;
    const audit::Autoscaler& autoscaler() const;

    /// From the map of all objects.
    Path path_of(const yaml::Node& inner) const;

private:
    ObjectRef subject_;
    std::vector<yaml::Node> objects_;
    audit::Model model_;
};

/// With the namespace apart from the name, and none for the run's own.
ObjectRef settled(const Sources& sources, ObjectRef object);
ObjectRef reference_to(const Sources& sources, const yaml::Node& object);

}  // namespace peakproof::patch
