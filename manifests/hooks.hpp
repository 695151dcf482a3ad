#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/yaml.hpp"

namespace peakproof {

/// When a first install by Helm or Argo CD applies an object. With none of the three, it never does.
struct InstallTimes {
    bool before = false;
    bool with_release = true;
    bool after = false;
    bool is_hook = false;
    bool by_helm = false;    ///< Helm runs its hooks one at a time, and Argo CD a wave at a time.
    std::int64_t order = 0;  ///< Its hook weight or sync wave.
};

InstallTimes install_times(const yaml::Node& object);

/// To Helm a whole List is one hook, so its items take its annotations.
void inherit_hook(const yaml::Node& list, yaml::Node& item);

/// Takes out the hooks that a first install does not run, such as tests and those for deletion. Returns a sentence
/// that names them, or nothing.
std::string drop_uninstalled(std::vector<yaml::Node>& objects);

}  // namespace peakproof
