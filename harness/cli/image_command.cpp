#include <CLI/ExtraValidators.hpp>
#include <fmt/format.h>

#include "harness/cli/command.hpp"
#include "kind-cluster/images/recipes.hpp"

namespace peakproof::cli {

Action image_command(CLI::App& command) {
    struct Options {
        std::string output;
        std::string tag;
        std::string of;
    };
    const auto options = std::make_shared<Options>();
    command.add_option("--output", options->output, "The archive to write, for `docker load`.")
        ->required()
        ->type_name("FILE");
    command.add_option("--tag", options->tag, "The image's name. Default: its name on a lab cluster.")
        ->type_name("NAME");
    command.add_option("--of", options->of, "A built-in server image, in place of peakproof's own.")
        ->check(CLI::IsMember(lab::server_image_names()));
    return [options] {
        const auto folder = fs::absolute(options->output).parent_path();
        if (!fs::is_directory(folder)) throw BadInput(fmt::format("--output: there is no folder {}", folder.string()));
        if (fs::is_directory(options->output)) throw BadInput("--output: name a file, not a folder");
        if (!options->tag.empty() && !lab::is_image_name(options->tag)) {
            throw BadInput(
                fmt::format("--tag: '{}' is not a name such as registry.example.com/team/peakproof:1", options->tag));
        }
        auto image = options->of.empty() ? lab::own_image() : lab::server_image(options->of).value();
        if (!options->tag.empty()) image.name = options->tag;
        lab::write_archive(image, options->output);
        fmt::println("{}", image.name);
        return ExitCode::go;
    };
}

}  // namespace peakproof::cli
