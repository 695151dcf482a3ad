#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kind-cluster/cluster_home.hpp"
#include "kind-cluster/embedded/cgroups.hpp"
#include "kind-cluster/embedded/daemons.hpp"
#include "kind-cluster/images/digest.hpp"
#include "kind-cluster/images/recipes.hpp"
#include "kind-cluster/images/user_archive.hpp"
#include "kind-cluster/tools.hpp"
#include "support/error.hpp"
#include "support/process.hpp"

namespace peakproof::lab {
namespace {

using Catch::Matchers::ContainsSubstring;

std::vector<std::string> described(const Cgroup& cgroup) {
    std::vector<std::string> lines;
    for (const auto& each : cgroup) lines.push_back(each.controllers + " " + each.folder);
    return lines;
}

struct PrivateCache {
    PrivateCache() { ::setenv("XDG_CACHE_HOME", folder.c_str(), 1); }

    TemporaryDirectory temporary;
    fs::path folder = temporary.path();
};

}  // namespace

TEST_CASE("the caller's cgroup is found on each kind of machine") {
    using Lines = std::vector<std::string>;
    const std::string v2 = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";
    CHECK(described(parse_hierarchies("0::/user.slice/a:b.scope\n", v2)) ==
          Lines{" /sys/fs/cgroup/user.slice/a:b.scope"});
    CHECK(described(parse_hierarchies("0::/\n", v2)) == Lines{" /sys/fs/cgroup"});
    // While another cluster runs, the caller waits in a leaf of its own cgroup.
    CHECK(described(parse_hierarchies("0::/job/peakproof-callers\n", v2)) == Lines{" /sys/fs/cgroup/job"});
    CHECK(described(parse_hierarchies("1:name=systemd:/\n0::/job\n", v2)) == Lines{" /sys/fs/cgroup/job"});

    // A container on a hybrid machine, which mounts only its own part of each hierarchy.
    const std::string hybrid =
        "31 23 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "32 23 0:28 /docker/x /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
        "33 23 0:29 /other /mnt/other rw - cgroup cgroup rw,cpu,cpuacct\n"
        "34 23 0:29 /docker/x /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n";
    const auto cgroup = parse_hierarchies("3:rdma:/\n2:cpu,cpuacct:/docker/x/job\n1:cpuset:/docker/x\n0::/\n", hybrid);
    CHECK(described(cgroup) == Lines{"cpu,cpuacct /sys/fs/cgroup/cpu,cpuacct/job", "cpuset /sys/fs/cgroup/cpuset"});
    CHECK(missing_controllers(cgroup) == Lines{"memory", "pids"});
}

TEST_CASE("image names are completed as container runtimes do") {
    for (const auto& [name, full] :
         std::map<std::string, std::string>{{"redis", "docker.io/library/redis:latest"},
                                            {"docker.io/redis:7", "docker.io/library/redis:7"},
                                            {"team/app:1.0", "docker.io/team/app:1.0"},
                                            {"localhost/app", "localhost/app:latest"},
                                            {"registry:5000/app", "registry:5000/app:latest"},
                                            {"example.com/a/b:1@sha256:00", "example.com/a/b@sha256:00"}}) {
        CHECK(full_image_name(name) == full);
        CHECK(full_image_name(full) == full);
    }
    CHECK(is_image_name("example.com:5000/team/peak_proof:V1.2"));
    for (const auto* name : {"", "App:1", "a b", "a//b", "a:", "a:1:2", "a@sha256:00"})
        CHECK_FALSE(is_image_name(name));
}

TEST_CASE("only timings that differ from production's are named") {
    CHECK(timing_differences({.hpa_sync_period = 15s}).empty());
    CHECK(describe_shape({.nodes = 3, .zones = {"a", "b"}, .hpa_sync_period = 2s}) ==
          "3 nodes in zones a, b; HPA sync period 2 s, not 15 s");
    CHECK(zone_of({.nodes = 3, .zones = {"a", "b"}}, 3) == "a");
}

TEST_CASE_METHOD(PrivateCache, "a layer is named by its content, and packed again only when a source changes") {
    const auto source = folder / "source";
    write_file(source, "one");
    Layer layer;
    layer.add_file("/a/b", source);
    const auto first = layer.store();
    CHECK(first.digest == "sha256:" + sha256(read_file(first.file)));
    CHECK(output_of({{"tar", "--list", "--file", first.file}}) == "a/\na/b\n");
    CHECK(layer.store().file == first.file);

    fs::last_write_time(source, fs::last_write_time(source) - 1h);
    CHECK(layer.store().digest == first.digest);
    write_file(source, "two");
    const auto second = layer.store();
    CHECK(second.digest != first.digest);

    fs::last_write_time(second.file, fs::last_write_time(second.file) + 1h);
    prune_cache(second.file.parent_path(), fs::file_size(second.file));
    CHECK(fs::exists(second.file));
    CHECK_FALSE(fs::exists(first.file));
}

TEST_CASE_METHOD(PrivateCache, "an archive must be whole and hold the image, and a program must be compiled") {
    Layer layer;
    layer.add_text("/text", std::string(100'000, 'x'));
    const auto archive = folder / "app.tar";
    write_archive({.name = "app:1", .layers = {layer.store()}}, archive);
    const auto whole = read_file(archive);
    const auto unpack = [&](const std::string& content, const std::string& image = "app:1") {
        write_file(archive, content);
        unpack_user_archive(archive, image, folder / "plain.tar");
    };
    unpack(output_of({.arguments = {"gzip"}, .input = whole}), "docker.io/library/app:1");
    CHECK(read_file(folder / "plain.tar") == whole);
    CHECK_THROWS_WITH(unpack(whole, "app:2"), ContainsSubstring("does not hold app:2, but docker.io/library/app:1"));
    for (const auto& broken : {std::string(), std::string("not a tar"), whole.substr(0, 50'000)}) {
        CHECK_THROWS_AS(unpack(broken), BadInput);
    }
    CHECK_THROWS_AS(unpack_user_archive(folder / "absent", "app:1", folder / "plain.tar"), BadInput);

    write_file(folder / "script", "#!/bin/sh\n");
    CHECK_THROWS_AS(program_image("app:1", folder / "script"), BadInput);
}

TEST_CASE("a packed program trusts the authorities that this machine does") {
    const auto image = program_image("app:1", tool("curl"));
    const std::string file = "etc/ssl/certs/ca-certificates.crt";
    CHECK(std::ranges::contains(image.environment, "SSL_CERT_FILE=/" + file));
    CHECK(output_of({{"tar", "--extract", "--to-stdout", "--file", image.layers.front().file, file}})
              .contains("BEGIN CERTIFICATE"));
}

TEST_CASE("a daemon that ends is started again, until it has failed too often") {
    const TemporaryDirectory logs;
    Daemons daemons(logs.path());
    daemons.start({"sh", "-c", "echo no such flag"});
    CHECK_THROWS_WITH(daemons.tend_until([] { return false; }, 1ms),
                      "sh keeps failing:\nno such flag\nno such flag\nno such flag");
}

}  // namespace peakproof::lab
