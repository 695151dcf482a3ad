#pragma once

#include <string>
#include <vector>

#include "model/load/random.hpp"
#include "tests/fuzz/targets.hpp"

namespace peakproof::fuzz {

/// Changes a text by whole words and lines. Changed bytes mostly break its syntax, and then reach nothing behind it.
class Mutation {
public:
    explicit Mutation(const std::vector<Seed>& seeds);

    void change(std::string& text, Random& random) const;

private:
    std::vector<std::string> lines_;  ///< Of the seeds.
};

}  // namespace peakproof::fuzz
