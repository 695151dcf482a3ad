#pragma once

#include <vector>

#include "harness/cli/command.hpp"

namespace peakproof::cli {

struct CommandEntry {
    const char* name;
    const char* summary;  ///< Empty for the roles that peakproof starts itself, which --help leaves out.
    Command* declare;
};

std::vector<CommandEntry> commands();

}  // namespace peakproof::cli
