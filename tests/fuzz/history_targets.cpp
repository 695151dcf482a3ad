// Stored histories, as far as the reports.

#include <zstd.h>

#include "harness/cli/stored_run.hpp"
#include "harness/report/reports.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {
namespace {

fs::path stored(std::string_view bytes) {
    return scratch_file(std::string(history_file_name), bytes);
}

std::string compressed(std::string_view text) {
    std::string bytes(ZSTD_compressBound(text.size()), '\0');
    bytes.resize(ZSTD_compress(bytes.data(), bytes.size(), text.data(), text.size(), 1));
    return bytes;
}

/// A few of each type, most from a real run, since a whole run is too slow to judge again and again. They are of
/// format 1, so that its migration is tried too.
std::string sample_records() {
    return read_file(PEAKPROOF_SOURCE_DIR "/tests/fuzz/inputs/records.jsonl");
}

}  // namespace

void history_lines(std::string_view input) {
    const auto folder = stored(compressed(input)).parent_path();
    const cli::StoredRun run(folder);
    require(!std::ranges::contains(run.verdict.checks, "check_crashed", &CheckResult::cause), "no check throws");
    terminal_summary(run.run(), run.verdict, true);
    write_reports(run.run(), run.verdict, folder);
}

/// The same records under each scenario of the catalogue, so that every check gets to judge them.
std::vector<Seed> thinned_histories() {
    std::vector<Seed> seeds;
    for (const auto& file : files_matching("scenarios/*/scenario.yaml")) {
        const Header header{
            .format = 1, .started = "2030-01-31T09:00:00Z", .scenario = read_scenario({file}, cli::catalogue()).stored};
        seeds.push_back({file, json::serialize(to_json(header)) + '\n' + sample_records()});
    }
    return seeds;
}

void history_file(std::string_view input) {
    read_history(stored(input));
}

std::vector<Seed> compressed_histories() {
    return {{"two frames",
             compressed(json::serialize(to_json(Header{.format = 1})) + '\n') + compressed(sample_records())}};
}

}  // namespace peakproof::fuzz
