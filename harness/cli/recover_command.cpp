#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "harness/conductor/recovery.hpp"

namespace peakproof::cli {

Action recover_command(CLI::App& command) {
    const auto options = std::make_shared<std::pair<std::string, std::string>>();
    command.add_option("--context", options->first, "The cluster, by its kubeconfig context.")->required();
    command.add_option("--namespace", options->second, "Default: the context's.");
    return [options] {
        const auto& [context, name_space] = *options;
        if (context.empty()) throw BadInput("--context is empty");
        const kube::Client cluster(kube::read_kubeconfig(std::nullopt, context));
        const auto conflicts = recover(cluster, name_space.empty() ? cluster.default_namespace() : name_space,
                                       [](const std::string& step) { fmt::println("{}", step); });
        for (const auto& conflict : conflicts) fmt::println("Conflict: {}", conflict);
        return conflicts.empty() ? ExitCode::go : ExitCode::inconclusive;
    };
}

}  // namespace peakproof::cli
