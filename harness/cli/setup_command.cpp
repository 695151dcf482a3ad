#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "kind-cluster/pinned_tools.hpp"
#include "kind-cluster/tools.hpp"

namespace peakproof::cli {

Action setup_command(CLI::App& /*command*/) {
    return [] {
        lab::install_pinned_tools([](const std::string& step) { fmt::println(stderr, "{}", step); });
        fmt::println("The pinned tools are in {}. `peakproof doctor` says if anything else is missing.",
                     pinned_environment().string());
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
