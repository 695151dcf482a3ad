#include <cstring>
#include <fstream>

#include <fmt/ranges.h>

#include "harness/cli/manifest_source.hpp"
#include "harness/cli/traffic_options.hpp"
#include "harness/init/draft_text.hpp"
#include "harness/init/first_scenario.hpp"
#include "manifests/field.hpp"
#include "manifests/hooks.hpp"
#include "manifests/names.hpp"
#include "manifests/release_edits.hpp"
#include "manifests/releases.hpp"
#include "model/scenario/overrides.hpp"
#include "support/text.hpp"

namespace peakproof::cli {
namespace {

struct InitOptions {
    ManifestSource source;
    TrafficOptions traffic;
    std::vector<std::string> charts;
    std::string max_connections;
    std::string output = "scenario.yaml";
};

// A run fills in no template, whereas the draft was read with some tolerance for them.
bool can_be_deployed(const Deployable& source) try {
    if (source.path == "-") return false;
    if (!holds_chart(source.path)) read_manifests(source, {}, {});
    return true;
} catch (const BadInput&) {
    return false;
}

// Standard input and a live namespace cannot be named in a scenario.
std::vector<Deployable> deployables(std::vector<Deployable> deploy, const fs::path& folder) {
    const auto from_folder = [&](const fs::path& path) { return fs::proximate(fs::absolute(path), folder).string(); };
    if (!std::ranges::all_of(deploy, can_be_deployed)) return {};
    for (auto& [path, chart, name_space] : deploy) {
        path = from_folder(path);
        for (auto& file : chart.values) file = from_folder(file);
        for (const auto& [key, value] : chart.set) {
            if (!manifest::Name(key).ends_with({"password", "token", "secretkey", "apikey"}) &&
                !manifest::holds_password(value))
                continue;
            throw BadInput(
                fmt::format("--set {}: the draft would hold this secret. Put it in a values file instead.", key));
        }
    }
    return deploy;
}

std::optional<std::int64_t> connection_limit(const std::string& text) {
    if (text.empty()) return {};
    const auto limit = manifest::whole_number(text);
    if (limit.value_or(0) == 0)
        throw BadInput(fmt::format("--max-connections: '{}' is not a whole number above zero", text));
    return limit;
}

// A run installs neither Flux nor Argo CD, so the draft deploys what they would. It then sees just those objects.
std::vector<Deployable> sources_in_place_of_releases(const manifest::FollowedReleases& followed,
                                                     std::vector<yaml::Node>& objects) {
    if (!followed.obstacle.empty() || followed.sources.empty()) return {};
    objects.clear();
    for (const auto& source : followed.sources) {
        auto own = read_manifests(source, {}, {.tolerate_templates = true, .target = {source.name_space}});
        manifest::set_namespace(own, source.name_space, manifest::OwnNamespace::kept);
        objects.append_range(std::views::as_rvalue(own));
    }
    drop_uninstalled(objects);
    return followed.sources;
}

DraftOptions draft_options(const InitOptions& given, std::vector<yaml::Node>& objects) {
    const auto followed = manifest::follow_releases(objects, parse_assignments("--chart", given.charts));
    for (const auto& note : followed.notes) fmt::println(stderr, "{}", printable(note));
    auto sources = followed.notes.empty() ? given.source.sources() : sources_in_place_of_releases(followed, objects);
    DraftOptions options{.deploy = deployables(std::move(sources), fs::absolute(given.output).parent_path()),
                         .name_space = given.source.name_space,
                         .max_connections = connection_limit(given.max_connections),
                         .multiple = given.traffic.options.multiple,
                         .obstacle = followed.obstacle};
    for (const auto& [release, reason] : followed.unfollowed)
        options.unfollowed.push_back(fmt::format("{} ({})", release, reason));
    if (!given.traffic.file.empty()) options.traffic = traffic::read(given.traffic.file, given.traffic.options);
    return options;
}

ExitCode write_first_scenario(const InitOptions& given) {
    const fs::path output = given.output;
    auto objects = given.source.read();
    const auto options = draft_options(given, objects);
    const auto text = first_scenario(std::move(objects), options);
    if (output == "-") {
        fmt::print("{}", text);
        return ExitCode::go;
    }
    std::ofstream file(output, std::ios::noreplace);
    if (!(file << text << std::flush))
        throw BadInput(fmt::format("{}: {}; give another --output", output.string(), std::strerror(errno)));
    const auto guesses =
        std::ranges::count_if(split(text, '\n'), [](const std::string& line) { return line.contains(todo_mark); });
    fmt::println("Wrote {0}, with {1} marked TODO. Check it with: peakproof validate {0}", output.string(),
                 counted(guesses, "line"));
    if (options.traffic && !options.traffic->variables.empty())
        fmt::println("First set in the environment: {}", fmt::join(options.traffic->variables, ", "));
    return ExitCode::go;
}

}  // namespace

Action init_command(CLI::App& command) {
    const auto given = std::make_shared<InitOptions>();
    given->source.declare(command, "Files, folders, kustomizations, Helm charts, or - for standard input.");
    add_repeated(command, "--set", given->source.assignments, "K=V",
                 "A value of a Helm chart. It is written into the draft.");
    add_repeated(command, "--chart", given->charts, "NAME=PATH", "A copy of what a Flux or Argo CD release deploys.");
    given->traffic.declare(command);
    command.add_option("--max-connections", given->max_connections, "Production's limit, for each throwaway database.")
        ->type_name("N");
    command.add_option("-o,--output", given->output, "A new file, or - for standard output. Default: scenario.yaml.")
        ->type_name("FILE");
    return [given] { return write_first_scenario(*given); };
}

}  // namespace peakproof::cli
