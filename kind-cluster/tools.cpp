#include "kind-cluster/tools.hpp"

#include <fmt/format.h>

#include "support/process.hpp"
#include "support/text.hpp"

namespace peakproof::lab {

std::string tool_search_path() {
    return fmt::format("{}:{}:/usr/local/sbin:/usr/sbin:/sbin", (pinned_environment() / "bin").string(),
                       environment_value("PATH").value_or("/usr/bin:/bin"));
}

std::optional<fs::path> find_tool(const std::string& name) {
    for (const auto& folder : split(tool_search_path(), ':')) {
        if (!folder.starts_with('/')) continue;
        if (auto found = find_program(fs::path(folder) / name)) return found;
    }
    return std::nullopt;
}

std::string tool(const std::string& name) {
    if (const auto found = find_tool(name)) return *found;
    throw std::runtime_error(fmt::format("'{}' is not installed; `peakproof doctor` says how to get it", name));
}

fs::path peakproof_program() {
    return find_program(own_executable().replace_filename("peakproof")).value_or(own_executable());
}

}  // namespace peakproof::lab
