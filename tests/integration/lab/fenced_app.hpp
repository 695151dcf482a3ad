#pragma once

#include <set>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "model/history/history_file.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {

/// A run of tests/integration/lab/fenced, whose init container runs `migration`.
struct FencedRun {
    FencedRun(const std::string& provider, const std::string& migration, std::vector<std::string> arguments = {}) {
        const std::string scenario = PEAKPROOF_SOURCE_DIR "/tests/integration/lab/fenced";
        arguments.insert(arguments.begin(),
                         {"run", scenario, "--cluster", provider, "--out", out(), "--set", "migration=" + migration});
        const auto result = peakproof(arguments);
        exit_code = result.exit_code;
        terminal = result.output + result.errors;
    }

    fs::path out() const { return folder.path() / "run"; }

    std::set<std::string> calls() const {
        std::set<std::string> found;
        for (const auto history = read_history(out() / history_file_name);
             const auto& call : history.all<OutsideCall>())
            found.insert(fmt::format("{} by {}", call.host, call.workload));
        return found;
    }

    TemporaryDirectory folder;
    int exit_code = 0;
    std::string terminal;
};

}  // namespace peakproof::test
