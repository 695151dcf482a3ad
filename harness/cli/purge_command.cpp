#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "kind-cluster/purge.hpp"

namespace peakproof::cli {

Action purge_command(CLI::App& /*command*/) {
    return [] {
        const auto deleted = lab::purge();
        if (deleted.empty()) fmt::println("There is nothing to delete.");
        for (const auto& folder : deleted) fmt::println("Deleted {}", folder.string());
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
