// Half an hour of repeated faults. No suite runs it: see docs/testing.md.

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "support/text.hpp"
#include "support/waiting.hpp"
#include "tests/e2e/rehearsal.hpp"
#include "tests/fixtures/processes.hpp"

using namespace peakproof;
using namespace peakproof::e2e;

namespace {

constexpr Duration soak_third = 10min;
constexpr Duration fault_spacing = 15s;

std::string soak_scenario() {
    static constexpr std::array cycle{
        "throttle: {service: model-gateway, rate: 5/s}, for: 5s",
        "shrink_connections: {database: orders, to: 250}, for: 5s",
        "resets: {service: model-gateway, share: 50%}, for: 5s",
        "kill_pods: {workload: orchestrator}",
        "latency: {service: model-gateway, add: 100ms}, for: 5s",
        "end_connections: {database: orders, every: 2s}, for: 5s",
        "black_hole: {service: model-gateway}, for: 3s",
        "rolling_deploy: {workloads: worker}",
    };
    auto text = read_file(source_folder / "tests/e2e/soak.yaml") +
                fmt::format("deploy: {}\nfaults:\n", (source_folder / "scenarios/shop/manifests").string());
    for (std::size_t index = 0; fault_spacing * index <= 3 * soak_third; ++index)
        text += fmt::format("  - {{{}, at: {}s}}\n", cycle.at(index % cycle.size()), to_seconds(fault_spacing * index));
    return text;
}

struct Footprint {
    std::int64_t kibibytes = 0;
    std::int64_t descriptors = 0;
};

/// The most that each process held, over a third of the run.
std::map<std::string, Footprint> peaks_of(const std::map<std::string, pid_t>& processes) {
    std::map<std::string, Footprint> peaks;
    for (const auto began = Clock::now(); since(began) < soak_third; sleep_for(1s, {})) {
        for (const auto& [name, id] : processes) {
            const fs::path folder = fmt::format("/proc/{}", id);
            const auto status = read_file(folder / "status");
            auto& peak = peaks[name];
            peak.kibibytes =
                std::max<std::int64_t>(peak.kibibytes, std::stoll(status.substr(status.find("RssAnon:") + 8)));
            peak.descriptors = std::max(peak.descriptors, std::distance(fs::directory_iterator(folder / "fd"), {}));
        }
    }
    return peaks;
}

}  // namespace

TEST_CASE("memory and descriptors stay flat in the CLI and in every pod of ours", "[soak]") {
    const TemporaryDirectory folder;
    write_file(folder.path() / "scenario.yaml", soak_scenario());
    auto run = Rehearsal::on_shared_cluster({folder.path()});
    run.await_output("Starting the load");
    const auto id = run.word_after("namespace rehearsal-");
    std::map<std::string, pid_t> processes{{"CLI", run.process_id()}};
    for (const std::string role : {"agent", "guardian", "gateway-0"})
        processes[role] =
            fixtures::process_of(run.cluster_name(), "peakproof", fmt::format("HOSTNAME=peakproof-{}-{}", role, id))
                .value();
    processes["metrics"] = fixtures::process_of(run.cluster_name(), "peakproof", "HOSTNAME=metrics-").value();

    // The CLI keeps ten minutes of load figures, so it is the last two thirds that must agree.
    const auto first = peaks_of(processes);
    const auto second = peaks_of(processes);
    for (const auto& [name, last] : peaks_of(processes)) {
        fmt::println("{:<9} KiB {} {} {}, descriptors {} {} {}", name, first.at(name).kibibytes,
                     second.at(name).kibibytes, last.kibibytes, first.at(name).descriptors, second.at(name).descriptors,
                     last.descriptors);
        CHECK(last.kibibytes <= (second.at(name).kibibytes * 11 / 10) + 512);
        CHECK(last.descriptors <= (second.at(name).descriptors * 11 / 10) + 4);
    }
    run.await_output("Report:");
    INFO(run.output());
    const auto verdict = run.verdict();
    CHECK(array_at(verdict, "/faults").size() > 100);
    for (const auto& fault : array_at(verdict, "/faults")) CHECK(value_at(fault, "/reverted") == true);
}
