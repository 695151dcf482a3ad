#include "harness/patch/patch.hpp"
#include "harness/patch/sources.hpp"

namespace peakproof::patch {

PatchedCopy::PatchedCopy(const ScenarioRequest& request, const Catalogue& catalogue, std::span<const FileEdit> files) {
    const auto sources = sources_of(request, catalogue);
    sources.copy_to(mirror_);
    for (const auto& file : files) sources.put(mirror_, file.path, file.after);
    scenario_ = mirror_.of(sources.scenario_file);
}

}  // namespace peakproof::patch
