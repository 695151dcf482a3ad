#include "harness/patch/neighbourhood.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "harness/patch/declined.hpp"

namespace peakproof::patch {
namespace {

std::vector<yaml::Node> objects_beside(const Sources& sources, const yaml::Node& all, const ObjectRef& subject) {
    std::vector<yaml::Node> objects;
    for (const auto& object : all.children) {
        if (object.key != scenario_key && reference_to(sources, object).name_space == subject.name_space)
            objects.push_back(object);
    }
    return objects;
}

// The audit refuses facts about a workload that it does not see.
audit::Options options_for(const std::vector<yaml::Node>& objects, audit::Options options, const ObjectRef& subject) {
    if (!subject.name_space.empty()) options.name_space = subject.name_space;
    std::erase_if(options.workloads, [&](const auto& facts) {
        const auto [name_space, name] = locate(facts.first);
        return (!name_space.empty() && !subject.name_space.empty() && name_space != subject.name_space) ||
               !std::ranges::contains(objects, name,
                                      [](const yaml::Node& one) { return one["metadata"]["name"].text; });
    });
    return options;
}

}  // namespace

ObjectRef settled(const Sources& sources, ObjectRef object) {
    auto [name_space, name] = locate(object.name, object.name_space);
    if (!std::ranges::contains(sources.scenario.other_namespaces, name_space)) name_space.clear();
    return {std::move(object.kind), std::move(name_space), std::move(name)};
}

ObjectRef reference_to(const Sources& sources, const yaml::Node& object) {
    return settled(sources,
                   {object["kind"].text, object["metadata"]["namespace"].text, object["metadata"]["name"].text});
}

Neighbourhood::Neighbourhood(const Sources& sources, const yaml::Node& all, const ObjectRef& subject)
    : subject_(settled(sources, subject)),
      objects_(objects_beside(sources, all, subject_)),
      model_(objects_, options_for(objects_, sources.options, subject_)) {}

const yaml::Node& Neighbourhood::object() const {
    for (const auto& object : objects_) {
        if (object["kind"].text == subject_.kind && object["metadata"]["name"].text == subject_.name) return object;
    }
    throw Declined(fmt::format("The {} {} is in none of the manifests.", subject_.kind, subject_.name));
}

const audit::Workload& Neighbourhood::workload() const {
    const auto is_subject = [&](const audit::Object& one) {
        return one.kind == subject_.kind && one.name == subject_.name;
    };
    for (const auto& scaler : model_.autoscalers) {
        if (is_subject(*scaler.object) && scaler.workload != nullptr) return *scaler.workload;
    }
    // A run sees the Deployment that was made of a nais Application.
    auto found =
        std::ranges::find_if(model_.workloads, [&](const audit::Workload& one) { return is_subject(*one.object); });
    if (found == model_.workloads.end())
        found = std::ranges::find(model_.workloads, subject_.name, &audit::Workload::name);
    if (found == model_.workloads.end()) throw Declined(fmt::format("{} is in none of the manifests.", subject_.name));
    return *found;
}

const audit::Autoscaler& Neighbourhood::autoscaler() const {
    for (const auto& scaler : model_.autoscalers) {
        if (scaler.object->kind == subject_.kind && scaler.object->name == subject_.name) return scaler;
    }
    const auto& all = workload().autoscalers;
    if (all.size() == 1) return *all.front();
    throw Declined(fmt::format("{} has {} autoscaler.", subject_.name, all.empty() ? "no" : "more than one"));
}

Path Neighbourhood::path_of(const yaml::Node& inner) const {
    std::optional<Path> found;
    for (const auto& object : objects_) {
        visit_nodes(object, [&](const Path& path, const yaml::Node& node) {
            if (&node == &inner) found = joined(Path{object.key}, path);
        });
    }
    if (!found) throw Declined(fmt::format("An operator makes that part of {}.", subject_.name));
    return *found;
}

}  // namespace peakproof::patch
