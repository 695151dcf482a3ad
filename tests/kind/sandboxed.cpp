// sandboxed COMMAND...: runs COMMAND as process 1 of private namespaces, in a cgroup beneath the current one, with no
// route out. When it ends, or at an interrupt, nothing of it is left.
#include <sys/mount.h>

#include "kind-cluster/embedded/cgroups.hpp"
#include "kind-cluster/embedded/sandbox.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

int main(int /*argc*/, char** argv) {
    using namespace peakproof;
    using namespace peakproof::lab;
    catch_interrupts();
    const auto cgroup = child_of(own_hierarchies(), "peakproof-" + random_hex(6));
    create_cgroup(cgroup);
    favour_cgroup(cgroup, 16);
    {
        Sandbox sandbox([&] {
            join_cgroup(cgroup);
            mount_as_root(cgroup);
            mount_new("tmpfs", "/run");
            checked(::mount(nullptr, "/", nullptr, MS_REC | MS_SHARED, nullptr), "cannot share mounts");
            configure_network("link set lo up\n");
            checked(::execvp(argv[1], argv + 1), "cannot start the command");
        });
        while (sandbox.running() && sleep_for(50ms, interruption())) continue;
    }
    remove_cgroup(cgroup);
}
