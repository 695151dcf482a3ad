#include "tests/bench/contest.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>

#include "support/descriptor.hpp"
#include "support/json.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace peakproof::bench {
namespace {

double efficiency(const Measurement& measurement) {
    return measurement.done / measurement.cpu_seconds;
}

double cpu_seconds_of_children() {
    rusage used{};
    ::getrusage(RUSAGE_CHILDREN, &used);
    return static_cast<double>(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
           static_cast<double>(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
}

std::vector<std::size_t> allowed_cores() {
    cpu_set_t allowed{};
    checked(::sched_getaffinity(0, sizeof allowed, &allowed), "sched_getaffinity");
    std::vector<std::size_t> cores;
    for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
        if (CPU_ISSET(core, &allowed)) cores.push_back(core);
    }
    return cores;
}

}  // namespace

void hold_contest(std::string_view title, int rounds, const std::vector<Entrant>& entrants) {
    fmt::println("\n{}\n  {:<20}{:>16}{:>20}{:>8}{:>10}", title, "", "per CPU-second", "range", "ratio", "peak RSS");
    std::vector<std::vector<Measurement>> results(entrants.size());
    for (int round = 0; round < rounds; ++round) {
        for (std::size_t index = 0; index < entrants.size(); ++index) results[index].push_back(entrants[index].run());
    }
    for (auto& runs : results) std::ranges::sort(runs, {}, efficiency);
    const auto middle = static_cast<std::size_t>(rounds / 2);
    const auto figure = [](const Measurement& run) { return format_count(static_cast<std::int64_t>(efficiency(run))); };
    for (std::size_t index = 0; index < entrants.size(); ++index) {
        const auto& runs = results[index];
        const auto& median = runs[middle];
        fmt::println("  {:<20}{:>16}{:>20}{:>8}{:>10}  {}", entrants[index].name, figure(median),
                     figure(runs.front()) + "-" + figure(runs.back()),
                     index > 0 ? fmt::format("{:.2f}x", efficiency(results[0][middle]) / efficiency(median)) : "",
                     median.peak_mebibytes > 0 ? fmt::format("{:.1f} MiB", median.peak_mebibytes) : "", median.remark);
    }
    std::fflush(stdout);
}

void move_to(Core core) {
    static const auto cores = allowed_cores();
    cpu_set_t chosen{};
    CPU_SET(core == Core::measured ? cores.front() : cores.back(), &chosen);
    checked(::sched_setaffinity(0, sizeof chosen, &chosen), "sched_setaffinity");
}

Measurement measure(std::vector<std::string> arguments,
                    const std::function<void(const std::string&, Measurement&)>& read) {
    const TemporaryDirectory folder;
    const auto usage = folder.path() / "usage";
    arguments.insert(arguments.begin(), {"time", "--format= %M KiB", "--output", usage});
    const double cpu_before = cpu_seconds_of_children();
    move_to(Core::measured);
    const auto output = output_of({arguments});
    move_to(Core::serving);
    Measurement measurement{.cpu_seconds = cpu_seconds_of_children() - cpu_before,
                            .peak_mebibytes = number_before(read_file(usage), " KiB") / 1024};
    read(output, measurement);
    return measurement;
}

Measurement measure_peakproof(const std::string& arguments) {
    auto command = split(arguments + " --json", ' ');
    command.insert(command.begin(), PEAKPROOF_PROGRAM_DIR "/peakproof");
    return measure(command, [&](const std::string& output, Measurement& measurement) {
        const auto result = json::parse(output);
        const auto figure = [&](std::string_view pointer) { return value_at(result, pointer).to_number<double>(); };
        measurement.done = figure("/ok");
        measurement.remark = fmt::format("{} failed", figure("/failed"));
        if (arguments.contains("--rate max")) return;
        measurement.remark += fmt::format(", {:.2f}% sent, p99 lateness {} ms",
                                          100 * figure("/sent") / figure("/scheduled"), figure("/lateness_ms/p99"));
    });
}

double cpu_seconds_on(clockid_t clock) {
    timespec used{};
    ::clock_gettime(clock, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

double number_before(std::string_view text, std::string_view label) {
    const auto end = text.rfind(label);
    if (end == std::string_view::npos) throw std::runtime_error(fmt::format("expected '{}' in: {}", label, text));
    text = text.substr(0, end);
    return parse_number(text.substr(text.find_last_not_of("0123456789.") + 1));
}

}  // namespace peakproof::bench
