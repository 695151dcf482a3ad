#include "manifests/nais.hpp"

#include <ranges>

#include "harness/scenario/translation.hpp"

namespace peakproof {

std::vector<json::value> from_nais(const json::value& application) {
    const auto document = yaml::from_json(application, {});
    const auto objects = manifest::NaisApplication(manifest::Field(document)).objects();
    return {std::from_range, std::views::transform(objects, yaml::to_json)};
}

}  // namespace peakproof
