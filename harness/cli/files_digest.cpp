#include "harness/cli/files_digest.hpp"

#include <set>

#include <fmt/ranges.h>

#include "kind-cluster/images/digest.hpp"
#include "manifests/source_files.hpp"
#include "support/text.hpp"

namespace peakproof::cli {

std::string files_digest(const LoadedScenario& loaded) {
    // Enough to notice an edit, and too little to confirm a guess at a password in those files.
    constexpr std::size_t digits = 4;
    std::set<std::string> digests;
    const auto add = [&](const fs::path& file) {
        auto lines = split(read_file(file), '\n');
        for (auto& line : lines) line.erase(line.find_last_not_of(" \r") + 1);
        std::erase_if(lines, [](const std::string& line) { return line.empty() || trim(line).starts_with('#'); });
        digests.insert(lab::sha256(fmt::to_string(fmt::join(lines, "\n"))));
    };
    if (fs::is_regular_file(loaded.file)) add(loaded.file);
    for (const auto& source : loaded.scenario.deploy) {
        const auto path = loaded.folder / source.path;
        if (fs::is_regular_file(path) || fs::is_directory(path))
            std::ranges::for_each(files_read_from(path).texts, add);
        for (const auto& values : source.chart.values) {
            if (fs::is_regular_file(loaded.folder / values)) add(loaded.folder / values);
        }
    }
    return lab::sha256(fmt::to_string(fmt::join(digests, ""))).substr(0, digits);
}

}  // namespace peakproof::cli
