#include "kind-cluster/container_engine.hpp"

#include "kind-cluster/images/image.hpp"
#include "kind-cluster/tools.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

bool answers(const std::string& engine) try {
    return find_tool(engine) && run_program({.arguments = {tool(engine), "ps"}, .timeout = 20s}).exit_code == 0;
} catch (const Interrupted&) {
    throw;
} catch (const std::runtime_error&) {
    return false;
}

}  // namespace

std::optional<ContainerEngine> ContainerEngine::find() {
    const auto chosen = environment_value("KIND_EXPERIMENTAL_PROVIDER").value_or("");
    for (const auto& name : split(chosen.empty() ? "docker podman" : chosen, ' ')) {
        if (answers(name)) return ContainerEngine(name);
    }
    return std::nullopt;
}

// The engine chooses among its images by the name as written. Podman may settle for another registry's, which is not
// it.
std::optional<std::string> ContainerEngine::held_name(const std::string& image) const {
    const auto tags = run_program(
        {{tool(name_), "image", "inspect", "--format", "{{range .RepoTags}}{{println .}}{{end}}", "--", image}});
    if (tags.exit_code != 0) return std::nullopt;
    std::set<std::string> names;
    for (const auto& tag : split(trim(tags.output), '\n')) names.insert(full_image_name(tag));
    return name_among(names, image);
}

std::string ContainerEngine::exec(const std::string& container, const std::vector<std::string>& command,
                                  const std::string& input) const {
    std::vector<std::string> arguments{tool(name_), "exec", "--interactive", container};
    arguments.append_range(command);
    return output_of({.arguments = std::move(arguments), .input = input, .timeout = 3min});
}

void ContainerEngine::pull(const std::string& image) const {
    output_of({.arguments = {tool(name_), "pull", "--quiet", "--", full_image_name(image)}, .timeout = 30min});
}

void ContainerEngine::save(const std::string& image, const fs::path& archive) const {
    // Docker's containerd store lists platforms that it does not hold, and importing such an archive fails.
    // Engines without that store refuse the option, and do not need it.
    const auto name = full_image_name(image);
    const auto platform = "--platform=linux/" + architecture();
    if (run_program({{tool(name_), "save", platform, "--output", archive, "--", name}}).exit_code == 0) return;
    output_of({{tool(name_), "save", "--output", archive, "--", name}});
}

}  // namespace peakproof::lab
