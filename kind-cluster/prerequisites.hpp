#pragma once

#include <string>
#include <vector>

#include "kind-cluster/lab_cluster.hpp"

namespace peakproof::lab {

struct Prerequisite {
    std::string name;
    bool met = false;
    std::string remedy;
    std::string package;  ///< Debian's, in place of a remedy.
};

std::vector<Prerequisite> prerequisites(Provider provider);

/// For the built-in images, on either provider.
std::vector<Prerequisite> image_prerequisites();

/// Those that only some scenarios and audits need.
std::vector<Prerequisite> optional_prerequisites();

/// "etcd, kubelet: REMEDY" for those that are not met. Neighbours with one remedy share a line.
std::vector<std::string> remedies(const std::vector<Prerequisite>& prerequisites);

/// Throws, with each one that is not met and its remedy.
void require_prerequisites(Provider provider);

}  // namespace peakproof::lab
