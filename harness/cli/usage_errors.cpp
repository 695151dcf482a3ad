#include "harness/cli/usage_errors.hpp"

#include <fmt/ranges.h>

#include "harness/cli/command_words.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

std::string misuse_of(const CLI::App& command, const CLI::ParseError& error) {
    const auto commands = listed_subcommands_of(command);
    const auto strays = command.remaining();
    for (const auto& stray : strays) {
        // What follows the sign may be a secret.
        const auto flag = stray.substr(0, stray.find('='));
        if (flag.starts_with("--"))
            return fmt::format("unknown option '{}'; {}", flag, suggest(flag, options_of(command)));
    }
    if (commands.empty()) return error.what();
    if (strays.empty()) return fmt::format("a command is needed; choose from {}", fmt::join(commands, ", "));
    return fmt::format("unknown command '{}'; {}", strays.front(), suggest(strays.front(), commands));
}

}  // namespace

std::string usage_error(const CLI::App& program, const CLI::ParseError& error) {
    const auto* command = &program;
    auto name = program.get_name();
    while (command->remaining().empty() && !command->get_subcommands().empty()) {
        command = command->get_subcommands().front();
        name += ' ' + command->get_name();
    }
    return fmt::format("{}\n`{} --help` says more.", printable(misuse_of(*command, error)), name);
}

}  // namespace peakproof::cli
