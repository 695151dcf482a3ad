#pragma once

#include <string>
#include <vector>

#include "kind-cluster/lab_cluster.hpp"

namespace peakproof::lab {

struct Prerequisite {
    std::string name;
    bool met = false;
    std::string remedy;
};

std::vector<Prerequisite> prerequisites(Provider provider);

/// For the PostgreSQL and Kafka images, on either provider.
std::vector<Prerequisite> image_prerequisites();

/// Throws, with each one that is not met and its remedy.
void require_prerequisites(Provider provider);

}  // namespace peakproof::lab
