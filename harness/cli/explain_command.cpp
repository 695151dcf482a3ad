#include <fmt/ranges.h>

#include "harness/cli/catalogue.hpp"
#include "harness/cli/command.hpp"
#include "harness/reference/formats.hpp"
#include "support/files.hpp"

namespace peakproof::cli {

Action explain_command(CLI::App& command) {
    const auto options = std::make_shared<std::pair<std::string, fs::path>>();
    auto* name =
        command.add_option("name", options->first,
                           "A check, a fault, a scenario's key, an audit rule or a cause. With none, all are listed.");
    command.add_option("--write", options->second, "Write the whole reference into this folder, as Markdown.")
        ->type_name("DIR")
        ->excludes(name);
    return [options] {
        const auto& [wanted, folder] = *options;
        const auto topics = reference::all_topics(catalogue());
        if (!folder.empty()) {
            reference::write_pages(topics, folder);
        } else if (wanted.empty()) {
            fmt::print("{}", reference::plain_index(topics));
        } else {
            std::vector<std::string> texts;
            for (const auto& topic : reference::topics_named(wanted, topics))
                texts.push_back(reference::plain_text(topic));
            fmt::print("{}", fmt::join(texts, "\n"));
        }
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
