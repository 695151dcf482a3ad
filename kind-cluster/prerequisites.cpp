#include "kind-cluster/prerequisites.hpp"

#include <fmt/ranges.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "kind-cluster/container_engine.hpp"
#include "kind-cluster/embedded/cgroups.hpp"
#include "kind-cluster/embedded/node.hpp"
#include "kind-cluster/tools.hpp"

namespace peakproof::lab {
namespace {

Prerequisite pinned(const std::string& program) {
    return {program, find_tool(program).has_value(), "`./dev build` installs it from conda-forge"};
}

Prerequisite packaged(const std::string& program, const std::string& package) {
    return {program, find_tool(program).has_value(), "apt-get install " + package};
}

bool is_full_root() {
    return ::geteuid() == 0 && ::prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN) == 1 &&
           ::prctl(PR_CAPBSET_READ, CAP_NET_ADMIN) == 1;
}

Prerequisite cgroups() {
    const auto missing = missing_controllers(own_hierarchies());
    return {"cgroup controllers", missing.empty(),
            fmt::format("this cgroup lacks {}; start peakproof with `systemd-run --scope -p Delegate=yes`",
                        fmt::join(missing, ", "))};
}

}  // namespace

std::vector<Prerequisite> prerequisites(Provider provider) {
    if (provider == Provider::kind) {
        return {pinned("kind"),
                {"a container engine", ContainerEngine::find().has_value(),
                 "start Docker or Podman, and see that `docker ps` works for you"}};
    }
    return {{"root", is_full_root(), "use sudo, or in a container, make it privileged"},
            cgroups(),
            pinned("etcd"),
            pinned("kube-apiserver"),
            pinned("kube-controller-manager"),
            pinned("kube-scheduler"),
            pinned("kubelet"),
            pinned("kube-proxy"),
            pinned("coredns"),
            packaged("containerd", "containerd"),
            packaged("ctr", "containerd"),
            packaged("runc", "runc"),
            packaged("ip", "iproute2"),
            packaged("iptables", "iptables"),
            packaged("busybox", "busybox-static"),
            {"CNI plug-ins", cni_folder().has_value(), "apt-get install containernetworking-plugins"}};
}

std::vector<Prerequisite> image_prerequisites() {
    return {pinned("postgres"), pinned("java"), pinned("mvn"), packaged("busybox", "busybox-static")};
}

void require_prerequisites(Provider provider) {
    std::string lacking;
    for (const auto& [name, met, remedy] : prerequisites(provider)) {
        if (!met) lacking += fmt::format("\n  {}: {}", name, remedy);
    }
    if (!lacking.empty()) throw std::runtime_error(fmt::format("the {} cluster needs:{}", name_of(provider), lacking));
}

}  // namespace peakproof::lab
