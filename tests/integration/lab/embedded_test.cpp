#include <atomic>
#include <csignal>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_container_properties.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/kube/client.hpp"
#include "harness/kube/watch.hpp"
#include "kind-cluster/embedded/cgroups.hpp"
#include "kind-cluster/images/user_archive.hpp"
#include "kind-cluster/spawn.hpp"
#include "kind-cluster/supervisor.hpp"
#include "support/error.hpp"
#include "tests/fixtures/processes.hpp"
#include "tests/integration/lab/own_application.hpp"

namespace peakproof::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::IsEmpty;

std::string read_if_there(const fs::path& file) try { return read_file(file); } catch (const BadInput&) {
    return {};
}

std::vector<std::string> traces_of(const lab::ClusterHome& home) {
    std::vector<std::string> traces;
    if (fs::exists(home.folder())) traces.emplace_back("folder");
    if (read_file("/proc/self/mountinfo").contains(home.name)) traces.emplace_back("mount");
    for (const auto& each : lab::child_of(lab::own_hierarchies(), home.name)) {
        if (fs::exists(each.folder)) traces.push_back(each.folder);
    }
    for (const auto& process : fs::directory_iterator("/proc")) {
        const auto about = read_if_there(process.path() / "cgroup") + read_if_there(process.path() / "cmdline");
        if (about.contains(home.name)) traces.push_back(process.path());
    }
    return traces;
}

std::string host_settings() {
    std::string settings;
    for (const auto* name : {"vm/overcommit_memory", "kernel/panic", "kernel/panic_on_oops", "kernel/keys/root_maxkeys",
                             "kernel/hostname", "net/ipv4/ip_forward", "net/netfilter/nf_conntrack_max"}) {
        settings += read_if_there(fs::path("/proc/sys") / name);
    }
    return settings + output_of({{lab::tool("ip"), "-brief", "link"}});
}

void check_credentials(const LabCluster& cluster) {
    const auto is_private = [](const fs::path& path) {
        return (fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all)) == fs::perms::none;
    };
    const auto folder = cluster.kubeconfig().parent_path();
    CHECK(is_private(folder));
    CHECK(is_private(cluster.kubeconfig()));
    int keys = 0;
    for (const auto& file : fs::directory_iterator(folder / "pki")) {
        if (!read_file(file).contains("PRIVATE KEY") && !read_file(file).contains("client-key-data")) continue;
        ++keys;
        CHECK(is_private(file));
    }
    CHECK(keys > 10);

    const auto connection = kube::read_kubeconfig(cluster.kubeconfig());
    CHECK(connection.server.starts_with("https://127.0.0.1:"));
    const http::Client stranger({.ca_pem = connection.credentials(false).transport.ca_pem});
    CHECK(stranger.send({.url = connection.server + "/version"}).status == 401);
}

// Every address here is the cluster's own, inside its namespaces.
void check_isolation(const Kubectl& kubectl, const LabCluster& cluster) {
    const auto connects = [&](const std::string& address) {
        return kubectl.shell("client", "nc -w 2 " + address + " -e true").exit_code == 0;
    };
    CHECK(connects("10.77.0.1 6443"));
    CHECK_FALSE(connects("10.77.0.1 2379"));
    CHECK_FALSE(connects("10.77.0.11 10255"));

    const auto process = std::to_string(fixtures::process_of(cluster.name(), "etcd").value());
    const auto inside = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), {lab::tool("nsenter"), "--net", "--target", process});
        return run_program({.arguments = arguments, .environment = {{"no_proxy", "*"}, {"NO_PROXY", "*"}}});
    };
    const auto routes = inside({lab::tool("ip"), "route"}).output;
    CHECK(routes.contains("10.77.0.0/24"));
    CHECK_FALSE(routes.contains("default"));
    const auto authority = cluster.kubeconfig().parent_path() / "pki/ca.crt";
    CHECK(inside({lab::tool("curl"), "--silent", "--cacert", authority, "https://10.77.0.11:10250/pods"}).output ==
          "Unauthorized");
}

void check_postgres(const Kubectl& kubectl) {
    const auto query = [&](const std::string& sql, const std::string& password = R"("it's a \$ecret")") {
        return kubectl.shell("client", "PGCONNECT_TIMEOUT=2 PGPASSWORD=" + password +
                                           " psql -h postgres -U shop -d sales -Atc \"" + sql + "\"");
    };
    const auto await_service = [&] {
        kubectl.await("pod/postgres-0", "condition=Ready");
        REQUIRE(wait_for([&] { return query("select 1").exit_code == 0; }, 1min));
    };
    await_service();
    CHECK(query("show max_connections").output == "123\n");
    CHECK(query("select timestamptz '2020-06-01 00:00Z' at time zone 'Europe/Oslo'").output == "2020-06-01 02:00:00\n");
    CHECK_THAT(query("select 1", "wrong").errors, ContainsSubstring("password authentication failed"));
    CHECK(query("create extension pgcrypto; insert into orders values (8)").errors.empty());

    kubectl({"delete", "pod", "postgres-0"});
    await_service();
    CHECK(query("select sum(id) from orders").output == "15\n");
    CHECK_THAT(kubectl({"logs", "postgres-0"}), ContainsSubstring("database system was shut down"));
}

}  // namespace

TEST_CASE_METHOD(PrivateState, "an embedded cluster runs real workloads, keeps to itself and leaves nothing") {
    const auto settings = host_settings();
    auto cluster =
        obtain_cluster(Provider::embedded, {.nodes = 2, .zones = {"east", "west"}, .metrics_resolution = 2s}, quietly);
    const Kubectl kubectl{cluster->kubeconfig()};
    cluster->provide_images({"peakproof/postgres:18", "peakproof/kafka:4.1", "packed:1"},
                            {{"packed:1", {lab::tool("psql")}}});
    kubectl({"apply", "-f", PEAKPROOF_SOURCE_DIR "/tests/integration/lab/workloads.yaml"});

    check_credentials(*cluster);
    kubectl.await("pod/client", "condition=Ready");
    check_isolation(kubectl, *cluster);
    check_postgres(kubectl);

    kubectl.await("pod/packed", "jsonpath={.status.phase}=Succeeded");
    CHECK_THAT(kubectl({"logs", "packed"}), ContainsSubstring("PostgreSQL"));
    CHECK(kubectl.output_of_pod("own", cluster->provide_own_image(), {"--version"}) ==
          trim(peakproof({"--version"}).output));

    check_own_application(*cluster);

    kubectl.await("pod/kafka", "condition=Ready");
    CHECK(kubectl.shell("kafka", "cd /var/lib/kafka/data; echo orders* plain*").output ==
          "orders-0 orders-1 orders-2 plain-0 plain-1\n");

    CHECK(wait_for([&] { return run_program(kubectl.command({"top", "pod", "kafka"})).exit_code == 0; }, 1min, {},
                   500ms));

    const auto home = lab::ClusterHome::read(cluster->name());
    CHECK(host_settings() == settings);
    CHECK(traces_of(home).size() > 10);
    cluster.reset();
    CHECK_THAT(traces_of(home), IsEmpty());
}

TEST_CASE_METHOD(PrivateState,
                 "a kept cluster is reused, lives beside another, and is swept up if its supervisor dies") {
    auto other = obtain_cluster(Provider::embedded, {}, quietly);
    const auto up = peakproof({"cluster", "up", "--cluster", "embedded", "--hpa-sync-period", "2s"});
    INFO(up.errors);
    REQUIRE(up.exit_code == 0);
    const auto home =
        lab::ClusterHome::read(obtain_cluster(Provider::embedded, {.hpa_sync_period = 2s}, quietly)->name());
    CHECK_THAT(up.output, ContainsSubstring(home.kubeconfig()));
    CHECK_THAT(peakproof({"cluster", "status"}).output,
               ContainsSubstring(home.kubeconfig()) && ContainsSubstring(other->name()));
    CHECK(Kubectl{home.kubeconfig()}({"get", "nodes", "-o", "name"}) == "node/node1");
    CHECK_THROWS_AS(obtain_cluster(Provider::embedded, {}, quietly), BadInput);

    // One cluster's credentials are nothing to another.
    const auto server = kube::read_kubeconfig(other->kubeconfig()).server;
    auto transport = kube::read_kubeconfig(home.kubeconfig()).credentials(false).transport;
    transport.ca_pem = read_file(other->kubeconfig().parent_path() / "pki/ca.crt");
    CHECK(http::Client(transport).send({.url = server + "/version"}).status == 401);

    CHECK(peakproof({"cluster", "down"}).output == "Removed " + home.name + ".\n");
    CHECK(wait_for([&] { return traces_of(home).empty(); }, 10s));

    const auto orphan = lab::ClusterHome::read(other->name());
    ::kill(orphan.supervisor().value(), SIGKILL);
    REQUIRE(wait_for([&] { return !orphan.supervisor(); }, 10s));
    CHECK(peakproof({"cluster", "status"}).output == "No cluster is running.\n");
    CHECK_THAT(traces_of(orphan), IsEmpty());
}

TEST_CASE_METHOD(PrivateState, "a cluster goes when its owner's process group is interrupted or killed") {
    const int signal = GENERATE(SIGINT, SIGKILL);
    const auto log = lab::open_log(folder.path() / "log");
    const auto owner = lab::spawn_detached({lab::peakproof_program(), "cluster", "up", "--cluster", "embedded"}, log);
    std::vector<lab::ClusterHome> homes;
    const auto has_kubelet = [&] {
        homes = lab::running_clusters();
        return !homes.empty() && fs::exists(homes[0].folder() / "node1/log/kubelet.log");
    };
    REQUIRE(wait_for(has_kubelet, 2min, {}, 5ms));
    ::kill(-owner, signal);
    REQUIRE(wait_for([&] { return lab::has_ended(owner); }, 1min));
    if (signal == SIGKILL) wait_for([&] { return traces_of(homes[0]).empty(); }, 1min);
    CHECK_THAT(traces_of(homes[0]), IsEmpty());
}

TEST_CASE_METHOD(PrivateState, "a killed API server comes back, and a watch goes on and owns up to the gap", "[slow]") {
    const auto cluster = obtain_cluster(Provider::embedded, {}, quietly);
    const kube::Client client(kube::read_kubeconfig(cluster->kubeconfig()));
    std::atomic<bool> seen = false;
    std::atomic<int> gaps = 0;
    const kube::Watch watch(client, "/api/v1/namespaces/default/configmaps",
                            {.on_change =
                                 [&](const json::value& object, bool) {
                                     if (text_at(object, "/metadata/name") == "later") seen = true;
                                 },
                             .on_gap = [&](Duration, const std::string&) { ++gaps; }});
    const auto killed = fixtures::process_of(cluster->name(), "kube-apiserver").value();
    ::kill(killed, SIGKILL);

    const Kubectl kubectl{cluster->kubeconfig()};
    REQUIRE(wait_for([&] { return run_program(kubectl.command({"get", "--raw", "/readyz"})).exit_code == 0; }, 2min, {},
                     250ms));
    CHECK(fixtures::process_of(cluster->name(), "kube-apiserver").value() != killed);
    kubectl({"create", "configmap", "later"});
    CHECK(wait_for([&] { return seen && gaps > 0; }, 1min));
}

TEST_CASE_METHOD(PrivateState, "image exports a built-in image under the user's name for it") {
    const auto archive = folder.path() / "image.tar";
    CHECK(peakproof({"image", "--output", archive, "--of", "peakproof/postgres:18", "--tag", "team/db:1"}).output ==
          "team/db:1\n");
    CHECK_NOTHROW(lab::unpack_user_archive(archive, "team/db:1", folder.path() / "copy.tar"));
    CHECK(peakproof({"image", "--output", archive, "--of", "redis"}).exit_code == 3);
    CHECK(peakproof({"image", "--output", archive, "--tag", "Not A Name"}).exit_code == 3);
    CHECK(peakproof({"image", "--output", folder.path()}).exit_code == 3);
}

TEST_CASE_METHOD(PrivateState, "cluster up refuses a bad shape, and doctor names what is missing") {
    for (const auto& [flag, value] : std::map<std::string, std::string>{
             {"--nodes", "10"}, {"--zones", "a b"}, {"--hpa-sync-period", "soon"}, {"--cluster", "cloud"}}) {
        CHECK(peakproof({"cluster", "up", flag, value}).exit_code == 3);
    }
    CHECK(lab::running_clusters().empty());
    const auto bare = run_program({.arguments = {lab::peakproof_program(), "doctor"},
                                   .environment = {{"PATH", "/nowhere"}, {"XDG_CACHE_HOME", folder.path()}}});
    CHECK(bare.exit_code == 4);
    CHECK_THAT(bare.output, ContainsSubstring("kubelet, kube-proxy, coredns: `peakproof setup`"));
}

}  // namespace peakproof::test
