#include <fmt/ranges.h>

#include "harness/cli/command.hpp"
#include "kind-cluster/prerequisites.hpp"

namespace peakproof::cli {
namespace {

bool report(std::string_view title, const std::vector<lab::Prerequisite>& prerequisites) {
    const bool ready = std::ranges::all_of(prerequisites, &lab::Prerequisite::met);
    fmt::println("{} {}", ready ? "✓" : "✗", title);
    for (const auto& [name, met, remedy] : prerequisites) {
        if (!met) fmt::println("    needs {}: {}", name, remedy);
    }
    return ready;
}

ExitCode examine() {
    const bool embedded = report("embedded cluster", lab::prerequisites(Provider::embedded));
    const bool kind = report("kind cluster", lab::prerequisites(Provider::kind));
    const bool images = report("PostgreSQL and Kafka images", lab::image_prerequisites());
    const auto chosen = automatic_provider();
    const bool ready = images && (chosen == Provider::kind ? kind : embedded);
    fmt::println("\n--cluster auto takes {}. {}", name_of(chosen),
                 ready ? "It is ready." : "Something above is missing.");
    return ready ? ExitCode::go : ExitCode::harness_failed;
}

}  // namespace

Action doctor_command(CLI::App& /*command*/) {
    return examine;
}

}  // namespace peakproof::cli
