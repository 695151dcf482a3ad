#include "model/scenario/objects.hpp"

#include <utility>

namespace peakproof {

std::string kind_and_name(const yaml::Node& object) {
    const auto& metadata = object["metadata"];
    return object["kind"].text + "/" + metadata[metadata["name"] ? "name" : "generateName"].text;
}

const yaml::Node* pod_spec_of(const yaml::Node& object) {
    const auto& spec = object["spec"];
    for (const auto* pod : {&spec["template"]["spec"], &spec["jobTemplate"]["spec"]["template"]["spec"], &spec}) {
        if (!(*pod)["containers"].children.empty()) return pod;
    }
    return nullptr;
}

yaml::Node* pod_spec_of(yaml::Node& object) {
    return const_cast<yaml::Node*>(pod_spec_of(std::as_const(object)));
}

}  // namespace peakproof
