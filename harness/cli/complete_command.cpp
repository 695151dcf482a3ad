// The scripts in completion/ ask this command, so every shell follows the command line's one definition.
#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "harness/cli/command_words.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

// CLI11 describes a choice as TEXT:{a,b}.
std::vector<std::string> choices_of(const CLI::Option& option) {
    const auto type = option.get_type_name();
    const auto open = type.find(":{");
    if (open == std::string::npos) return {};
    return split(type.substr(open + 2, type.find('}', open) - open - 2), ',');
}

// With none, the shell offers files.
std::vector<std::string> candidates(const CLI::App& program, const std::vector<std::string>& before,
                                    const std::string& partial) {
    const auto* command = &program;
    const CLI::Option* awaits_value = nullptr;
    for (const auto& word : before) {
        if (std::exchange(awaits_value, nullptr) != nullptr) continue;
        if (word.starts_with('-')) {
            const auto* option = command->get_option_no_throw(word);
            if (option != nullptr && option->get_items_expected_min() > 0) awaits_value = option;
        } else if (const auto* inner = command->get_subcommand_no_throw(word)) {
            command = inner;
        }
    }
    if (awaits_value != nullptr) return choices_of(*awaits_value);
    return partial.starts_with('-') ? options_of(*command) : listed_subcommands_of(*command);
}

}  // namespace

Action complete_command(CLI::App& command) {
    const auto line = std::make_shared<std::string>();
    command.add_option("line", *line, "A command line, up to the cursor.")->required();
    return [&command, line] {
        const auto start = line->rfind(' ') + 1;
        const auto partial = line->substr(start);
        auto before = split(line->substr(0, start), ' ');
        std::erase(before, "");
        for (const auto& word : candidates(*command.get_parent(), before, partial)) {
            if (word.starts_with(partial)) fmt::println("{}", word);
        }
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
