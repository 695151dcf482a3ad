#include "harness/cli/worst_script.hpp"

#include <fmt/ranges.h>

#include "harness/cli/scenario_options.hpp"
#include "harness/fit/fit.hpp"
#include "support/secrets.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

Overrides settings_for(const WorstTiming& worst) {
    auto settings = worst.asked.stored.overrides;
    for (const auto& [key, value] : worst.found.worst.value()) settings[key] = value;
    if (worst.found.multiple == 1) return settings;
    for (const auto& load : worst.asked.resolved["load"].children) {
        const double own = load["scale"] ? parse_number(load["scale"].text) : 1;
        settings[fmt::format("load.{}.scale", load.key)] = fmt::to_string(own * worst.found.multiple);
    }
    return settings;
}

}  // namespace

void write_worst_script(const fs::path& file, const WorstTiming& worst) {
    std::string script =
        "#!/bin/sh\n# Runs the scenario with the worst timing of its faults. Further flags go to `peakproof run`.\n";
    if (worst.has_more_than_a_run_takes)
        script += "# A run takes neither --manifests nor --start-up, so first make those changes in the scenario.\n";
    std::vector words{"exec peakproof run " + shell_word(fs::absolute(worst.scenario).lexically_normal())};
    if (const auto& variant = worst.asked.stored.variant; !variant.empty())
        words.push_back("--variant " + shell_word(variant));
    for (const auto& model : worst.run.all<ScaleModel>())
        words.push_back("--fit=" + fit::factor_in_words(model.divisor));
    for (const auto& [key, value] : settings_for(worst)) {
        if (value.contains(redacted)) {
            script += fmt::format("# Give --set {:?} again, as it may be a secret.\n", key);
        } else {
            words.push_back("--set " + shell_word(fmt::format("{}={}", key, value)));
        }
    }
    words.emplace_back(R"("$@")");
    write_file(file, fmt::format("{}{}\n", script, fmt::join(words, " \\\n    ")));
    fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
}

}  // namespace peakproof::cli
