#include "tests/e2e/processes.hpp"

#include "support/error.hpp"
#include "support/files.hpp"

namespace peakproof::e2e {

std::optional<pid_t> process_of(const std::string& cluster, const std::string& program,
                                const std::string& environment) {
    for (const auto& entry : fs::directory_iterator("/proc")) {
        const auto& folder = entry.path();
        try {
            if (read_file(folder / "comm") == program + "\n" && read_file(folder / "cgroup").contains(cluster) &&
                read_file(folder / "environ").contains(environment))
                return std::stoi(folder.filename());
        } catch (const BadInput&) {
            continue;  // It has ended, or is not a process.
        }
    }
    return std::nullopt;
}

}  // namespace peakproof::e2e
