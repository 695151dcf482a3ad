// The roles that a run starts in its own pods.

#include "harness/agent/roles.hpp"
#include "harness/cli/catalogue.hpp"
#include "harness/cli/command.hpp"
#include "harness/undo/guardian.hpp"

namespace peakproof::cli {

Action agent_command(CLI::App& /*command*/) {
    return [] {
        serve_agent(catalogue());
        return ExitCode::go;
    };
}

Action guardian_command(CLI::App& command) {
    const auto journal_uid = std::make_shared<std::string>();
    command.add_option("journal", *journal_uid)->required();
    return [journal_uid] {
        serve_guardian(*journal_uid);
        return ExitCode::go;
    };
}

Action gateway_command(CLI::App& command) {
    struct Options {
        std::string service;
        std::string routes;
    };
    const auto options = std::make_shared<Options>();
    command.add_option("service", options->service)->required();
    command.add_option("routes", options->routes, "As JSON.")->required();
    return [options] {
        serve_gateway(options->service, from_json<std::vector<gateway::Route>>(json::parse(options->routes)));
        return ExitCode::go;
    };
}

Action pressure_command(CLI::App& command) {
    const auto order = std::make_shared<std::string>();
    command.add_option("order", *order, "As JSON.")->required();
    return [order] {
        serve_pressure(from_json<PressureOrder>(json::parse(*order)));
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
