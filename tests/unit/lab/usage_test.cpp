#include <catch2/catch_test_macros.hpp>

#include "kind-cluster/usage/usage_server.hpp"

using namespace peakproof;

namespace {

void put_cgroup_file(const fs::path& file, const std::string& text) {
    fs::create_directories(file.parent_path());
    write_file(file, text);
}

void expect_the_same_counters(const fs::path& root) {
    const auto found = lab::NodeCgroups(root).read({"0123456789ab", "ffffffffffff"});
    REQUIRE(found.size() == 1);
    const auto& counters = found.at("0123456789ab");
    CHECK(counters.cpu == 1500ms);
    CHECK(counters.periods == 40);
    CHECK(counters.throttled == 30);
    CHECK(counters.working_set == 700);
    CHECK(counters.anonymous == 500);
    CHECK(counters.oom_kills == 2);
}

}  // namespace

TEST_CASE("a container's counters are read from cgroup v1") {
    const TemporaryDirectory root;
    const auto in = [&](const char* controller) {
        return root.path() / controller / "kubepods/burstable/pod1-2/0123456789abcdef";
    };
    put_cgroup_file(in("cpu") / "cpu.stat", "nr_periods 40\nnr_throttled 30\nthrottled_time 9\n");
    put_cgroup_file(in("cpuacct") / "cpuacct.usage", "1500000000\n");
    put_cgroup_file(in("memory") / "memory.usage_in_bytes", "1000\n");
    put_cgroup_file(in("memory") / "memory.stat", "rss 1\ntotal_rss_huge 0\ntotal_rss 500\ntotal_inactive_file 300\n");
    put_cgroup_file(in("memory") / "memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 2\n");
    expect_the_same_counters(root.path());
}

TEST_CASE("a container's counters are read from cgroup v2 under systemd, and one that is going is left out") {
    const TemporaryDirectory root;
    const auto pod = root.path() / "kubelet.slice/kubelet-kubepods-burstable-pod1_2.slice";
    const auto scope = pod / "cri-containerd-0123456789abcdef.scope";
    put_cgroup_file(root.path() / "cgroup.controllers", "cpu memory\n");
    put_cgroup_file(scope / "cpu.stat", "usage_usec 1500000\nnr_periods 40\nnr_throttled 30\n");
    put_cgroup_file(scope / "memory.current", "1000\n");
    put_cgroup_file(scope / "memory.stat", "anon 500\nanon_thp 0\ninactive_file 300\n");
    put_cgroup_file(scope / "memory.events", "oom 3\noom_kill 2\noom_group_kill 0\n");
    put_cgroup_file(pod / "cri-containerd-ffffffffffff00.scope/cpu.stat", "usage_usec 5\n");
    expect_the_same_counters(root.path());
}
