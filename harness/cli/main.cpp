#include <cstdio>
#include <map>
#include <sstream>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "harness/cli/commands.hpp"
#include "harness/cli/usage_errors.hpp"
#include "support/standard_streams.hpp"

using peakproof::ExitCode;

namespace {

ExitCode dispatch(int argc, char** argv) {
    CLI::App app("Rehearses a peak on real Kubernetes, and answers GO, NO-GO or INCONCLUSIVE.", "peakproof");
    app.set_version_flag("--version", PEAKPROOF_VERSION);
    app.footer("Exit codes: 0 GO, 1 NO-GO, 2 INCONCLUSIVE, 3 bad input, 4 harness failure, 130 interrupted.");
    app.require_subcommand(0, 1);
    std::map<const CLI::App*, peakproof::cli::Action> actions;
    for (const auto& entry : peakproof::cli::commands()) {
        auto* command = app.add_subcommand(entry.name, entry.summary);
        if (*entry.summary == '\0') command->group("");
        actions[command] = entry.declare(*command);
    }
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() != 0) throw peakproof::BadInput(peakproof::cli::usage_error(app, error));
        std::ostringstream help;
        app.exit(error, help);
        fmt::print("{}", help.str());
        return ExitCode::go;
    }
    if (app.get_subcommands().empty()) throw peakproof::BadInput(app.help());
    return actions.at(app.get_subcommands().front())();
}

ExitCode report(const std::exception& error, ExitCode code) {
    fmt::println(stderr, "{}", error.what());
    return code;
}

ExitCode guarded(int argc, char** argv) {
    try {
        peakproof::guard_standard_streams();
        return dispatch(argc, argv);
    } catch (const peakproof::BadInput& error) {
        return report(error, ExitCode::bad_input);
    } catch (const peakproof::Interrupted& error) {
        return report(error, ExitCode::interrupted);
    } catch (const std::exception& error) {
        return report(error, ExitCode::harness_failed);
    }
}

}  // namespace

int main(int argc, char** argv) {
    auto code = guarded(argc, argv);
    if (const auto failure = peakproof::standard_output_failure()) {
        fmt::println(stderr, "cannot write to standard output: {}", failure.message());
        if (code != ExitCode::interrupted) code = ExitCode::harness_failed;
    }
    return static_cast<int>(code);
}
