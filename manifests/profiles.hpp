#pragma once

#include <vector>

#include "manifests/container.hpp"

namespace peakproof::manifest {

/// What a container's files say, mounted or in a variable, without what is meant for another of Spring's profiles or of
/// Rails's or .NET's environments. Where it is not known which is active, a setting on which they differ is a
/// placeholder.
std::vector<Variable> file_settings_in_force(const Container& container);

}  // namespace peakproof::manifest
