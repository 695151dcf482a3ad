#include "harness/cli/commands.hpp"

namespace peakproof::cli {

Command cluster_command;
Command cluster_supervisor_command;
Command doctor_command;

std::vector<CommandEntry> commands() {
    return {
        {"cluster", "Start, list or remove a lab cluster that runs can reuse.", cluster_command},
        {"doctor", "Say what this machine lacks, and how to get it.", doctor_command},
        {"cluster-supervisor", "", cluster_supervisor_command},
    };
}

}  // namespace peakproof::cli
