#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace peakproof::fuzz {

struct Seed {
    std::string name;
    std::string bytes;
};

/// Takes any bytes through a parser, and through what uses its result. It refuses them by throwing BadInput.
/// It opens no file or address that they name.
using Parser = void(std::string_view input);

struct Target {
    std::string_view name;
    Parser* parser;
    std::vector<std::string> seed_patterns;       ///< Files elsewhere in the repository.
    std::vector<Seed> (*made_seeds)() = nullptr;  ///< For formats that the repository does not hold as text.

    /// Whether the input was accepted. Any exception is a finding.
    bool accepts(std::string_view input) const;
    /// Those above, and the files in inputs/NAME. Each line of a .lines file is a seed of its own.
    std::vector<Seed> seeds() const;
};

std::span<const Target> targets();

}  // namespace peakproof::fuzz
