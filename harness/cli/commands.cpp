#include "harness/cli/commands.hpp"

namespace peakproof::cli {

std::vector<CommandEntry> commands() {
    return {};
}

}  // namespace peakproof::cli
