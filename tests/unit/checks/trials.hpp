#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/stories/story.hpp"

namespace peakproof {

/// What puts one type of check on trial. Every type in the catalogue must have one.
struct Trial {
    using Telling = std::function<void(Story&)>;

    /// A failure that the check claims to catch.
    struct Flaw {
        std::string cause;
        Telling tell;          ///< Adds to the passing story.
        std::string settings;  ///< In place of the usual ones.
        bool alone = false;    ///< It is the whole story.
        Status status = Status::fail;
    };

    std::string type;
    std::string settings;
    std::string more;  ///< The scenario's further keys.
    Telling tell;      ///< A story that it passes.
    std::vector<Flaw> flaws;
    /// Settings that nothing could break. Empty for a check whose loosest valid settings can still fail.
    std::vector<std::string> loosened;
};

const std::vector<Trial>& trials();

}  // namespace peakproof
