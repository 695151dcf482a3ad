#pragma once

#include <string>
#include <vector>

#include "harness/patch/change.hpp"

namespace peakproof::fixing {

/// One change, and how it reads.
struct Step {
    patch::Change change;
    std::string subject;  ///< "web's DB_POOL_SIZE". Two steps with one subject change the same thing.
    std::string from;     ///< Empty where nothing was set.
    std::string to;       ///< Empty where it is taken away.

    /// "change web's DB_POOL_SIZE from 20 to 6"
    std::string words() const;
};

/// One way to mend a failure. Its steps go together.
struct Option {
    std::vector<Step> steps;
    std::string why;        ///< Whole sentences.
    std::string other_way;  ///< As it reads after "Or".
    bool enlarged = false;  ///< An earlier option with more to spare, and so no choice of its own.
};

/// The best comes first. None means that it is work for a developer.
using Options = std::vector<Option>;

/// What keeps a run from GO, and is no consequence of something else.
struct Problem {
    std::string cause;
    std::string found;
    std::string advice;
    Options options;
};

}  // namespace peakproof::fixing
