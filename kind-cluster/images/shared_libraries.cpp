#include "kind-cluster/images/shared_libraries.hpp"

#include <fmt/format.h>

#include "kind-cluster/tools.hpp"
#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace peakproof::lab {

// ldd fails on a static program, which needs none.
Libraries libraries_of(const std::vector<fs::path>& binaries) {
    Program ldd{.arguments = {tool("ldd")}, .environment = {{"LC_ALL", "C"}}};
    ldd.arguments.insert(ldd.arguments.end(), binaries.begin(), binaries.end());
    return parse_ldd_output(run_program(ldd).output, binaries.front());
}

Libraries parse_ldd_output(std::string_view output, const fs::path& program) {
    Libraries libraries;
    for (const auto& line : split(output, '\n')) {
        const auto arrow = line.find(" => ");
        if (arrow == std::string::npos) continue;
        const std::string name(trim(line.substr(0, arrow)));
        const auto place = line.substr(arrow + 4);
        if (place == "not found")
            throw BadInput(fmt::format("{} needs {}, which is not installed", program.string(), name));
        libraries.emplace(name, place.substr(0, place.rfind(" (0x")));
    }
    return libraries;
}

}  // namespace peakproof::lab
