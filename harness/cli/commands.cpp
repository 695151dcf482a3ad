#include "harness/cli/commands.hpp"

namespace peakproof::cli {

Command run_command;
Command validate_command;
Command judge_command;
Command compare_command;
Command explain_command;
Command schema_command;
Command audit_command;
Command drift_command;
Command init_command;
Command headroom_command;
Command forecast_command;
Command fix_command;
Command recover_command;
Command agent_command;
Command guardian_command;
Command gateway_command;
Command pressure_command;
Command load_command;
Command produce_command;
Command cluster_command;
Command cluster_supervisor_command;
Command doctor_command;
Command setup_command;
Command purge_command;
Command complete_command;
Command image_command;
Command lag_command;
Command metrics_server_command;
Command usage_server_command;

std::vector<CommandEntry> commands() {
    return {
        {"run", "Rehearse a scenario, and give the verdict.", run_command},
        {"audit", "Work out connection budgets and lint manifests, with no cluster.", audit_command},
        {"drift", "Compare the effective configuration of two environments.", drift_command},
        {"init", "Write a first scenario from manifests.", init_command},
        {"validate", "List every problem in a scenario. Touches nothing.", validate_command},
        {"explain", "Explain a check, a fault, a key, an audit rule or a cause.", explain_command},
        {"judge", "Judge a stored run again.", judge_command},
        {"headroom", "Find the highest multiple of a scenario's load that holds.", headroom_command},
        {"forecast", "Model the peak at full size and length, from a run.", forecast_command},
        {"fix", "Turn a NO-GO into a patch, and prove it with a rerun.", fix_command},
        {"compare", "Say what changed between two runs, and fail on a regression.", compare_command},
        {"recover", "Take back what a dead run left in a namespace.", recover_command},
        {"schema", "Print the JSON Schema of scenarios, for editors.", schema_command},
        {"load", "Send HTTP load from this machine, with no cluster.", load_command},
        {"produce", "Send Kafka messages from this machine, with no cluster.", produce_command},
        {"cluster", "Start, list or remove a lab cluster that runs can reuse.", cluster_command},
        {"doctor", "Say what this machine lacks, and how to get it.", doctor_command},
        {"setup", "Install the pinned Kubernetes, kind and servers that lab clusters need.", setup_command},
        {"purge", "Delete peakproof's cache and state, the pinned tools included. Runs stay.", purge_command},
        {"image", "Export the image of peakproof's own pods, for you to push.", image_command},
        {"lag", "Show a Kafka consumer group's lag, in messages and in seconds.", lag_command},
        {"complete", "", complete_command},
        {"agent", "", agent_command},
        {"guardian", "", guardian_command},
        {"gateway", "", gateway_command},
        {"pressure", "", pressure_command},
        {"cluster-supervisor", "", cluster_supervisor_command},
        {"metrics-server", "", metrics_server_command},
        {"usage-server", "", usage_server_command},
    };
}

}  // namespace peakproof::cli
