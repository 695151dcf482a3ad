#include "kind-cluster/embedded/systemd_scope.hpp"

#include <algorithm>

#include <fmt/ranges.h>
#include <unistd.h>

#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {

bool systemd_manages(const Cgroup& cgroup) {
    return std::ranges::any_of(cgroup, &Hierarchy::unified) && fs::exists("/run/systemd/system");
}

// systemd-run can only start a new process.
void enter_delegated_scope(const std::string& name) {
    Program call{{tool("busctl"), "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
                  "org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))", name + ".scope"}};
    call.arguments.append_range(
        split(fmt::format("fail 3 PIDs au 1 {} Delegate b true TasksMax t {} 0", ::getpid(), UINT64_MAX), ' '));
    output_of(call);
    const auto missing = [] { return missing_controllers(own_hierarchies()); };
    if (!wait_for([&] { return missing().empty(); }, 30s)) {
        throw std::runtime_error(fmt::format("systemd did not delegate {}", fmt::join(missing(), ", ")));
    }
}

}  // namespace peakproof::lab
