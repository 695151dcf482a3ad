#include "harness/cli/commands.hpp"

namespace peakproof::cli {

Command load_command;
Command produce_command;
Command cluster_command;
Command cluster_supervisor_command;
Command doctor_command;
Command lag_command;
Command metrics_server_command;

std::vector<CommandEntry> commands() {
    return {
        {"load", "Send HTTP load from this machine, with no cluster.", load_command},
        {"produce", "Send Kafka messages from this machine, with no cluster.", produce_command},
        {"cluster", "Start, list or remove a lab cluster that runs can reuse.", cluster_command},
        {"doctor", "Say what this machine lacks, and how to get it.", doctor_command},
        {"lag", "Show a Kafka consumer group's lag, in messages and in seconds.", lag_command},
        {"cluster-supervisor", "", cluster_supervisor_command},
        {"metrics-server", "", metrics_server_command},
    };
}

}  // namespace peakproof::cli
