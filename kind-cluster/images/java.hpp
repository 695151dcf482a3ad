#pragma once

#include "kind-cluster/images/layer.hpp"

namespace peakproof::lab {

/// That of the `java` among peakproof's tools.
fs::path java_home();

/// That Java in /opt/java, less what only a compiler needs.
StoredLayer java_layer();

/// The variables with which Maven runs on that Java.
std::map<std::string, std::string> maven_environment();

}  // namespace peakproof::lab
