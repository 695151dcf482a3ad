#include "kind-cluster/embedded/control_plane.hpp"

#include <fcntl.h>

#include "harness/kube/client.hpp"
#include "kind-cluster/embedded/daemons.hpp"
#include "kind-cluster/embedded/layout.hpp"
#include "kind-cluster/embedded/node.hpp"
#include "kind-cluster/embedded/sandbox.hpp"
#include "kind-cluster/fence/fence.hpp"
#include "kind-cluster/images/image.hpp"
#include "kind-cluster/resources.hpp"
#include "kind-cluster/tools.hpp"

namespace peakproof::lab {
namespace {

using layout::pki;

// Where the controller manager provisions volumes. All nodes share it, so a claim can follow its pod.
constexpr const char* volumes_folder = "/tmp/hostpath_pv";

// The home and the programs may lie beneath a folder that is about to be covered, so they are opened first.
void mount_own_folders(const fs::path& home) {
    std::map<std::string, Descriptor> sources;
    const auto hold = [&](const std::string& target, const fs::path& source) {
        sources[target] =
            Descriptor(checked(::open(source.c_str(), O_PATH | O_CLOEXEC), "cannot open " + source.string()));
    };
    fs::create_directory(home / "tmp");
    hold(layout::home, home);
    hold("/tmp", home / "tmp");
    for (const auto* program :
         {"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "coredns", "kubelet", "kube-proxy"}) {
        hold(layout::programs + "/" + program, tool(program));
    }
    mount_new("tmpfs", "/mnt");
    mount_new("tmpfs", "/run");
    for (const auto& [target, source] : sources) mount_bind(fmt::format("/proc/self/fd/{}", source.get()), target);
    fs::create_directory(volumes_folder);
}

// The user's proxies and credentials are of no use in here.
void reset_environment() {
    const auto path = layout::programs + ":" + tool_search_path();
    ::clearenv();
    ::setenv("PATH", path.c_str(), 1);
}

void build_network(const ClusterShape& shape) {
    // The API server puts its host name in a label, and the machine's may not be valid as one.
    constexpr std::string_view name = "control-plane";
    checked(::sethostname(name.data(), name.size()), "cannot set the host name");
    auto commands =
        fmt::format("link set lo up\nlink add nodes type bridge\naddress add {}/24 dev nodes\nlink set nodes up\n",
                    layout::control_address);
    for (int node = 1; node <= shape.nodes; ++node) {
        commands += fmt::format(
            "netns add {0}\nlink add {0} type veth peer name eth0 netns {0}\nlink set {0} master nodes up\n"
            "route add {1} via {2}\n",
            layout::node_name(node), layout::node_pod_range(node), layout::node_address(node));
    }
    configure_network(commands);
    // The nodes' default route ends here. A new namespace copies this setting from the host.
    set("/proc/sys/net/ipv4/ip_forward", "0");
}

// On this namespace's loopback, which no node or pod can reach.
void start_etcd(Daemons& daemons) {
    // etcd 3.4 wants to be told that an architecture other than amd64 is meant.
    ::setenv("ETCD_UNSUPPORTED_ARCH", architecture().c_str(), 1);
    daemons.start({"etcd", "--data-dir=/run/etcd", "--listen-client-urls=http://127.0.0.1:2379",
                   "--advertise-client-urls=http://127.0.0.1:2379", "--listen-peer-urls=http://127.0.0.1:2380",
                   "--heartbeat-interval=50", "--election-timeout=250"});
}

void start_dns(Daemons& daemons, const std::string& context) {
    const std::string empty_zone = "/run/empty.zone";
    write_file(empty_zone, ". 5 IN SOA ns. admin. 1 60 60 60 5\n");
    write_file("/run/Corefile", resource("Corefile", {{"kubeconfig", pki("coredns.conf")},
                                                      {"context", context},
                                                      {"log", lookup_log_settings()},
                                                      {"empty_zone", empty_zone}}));
    daemons.start({"coredns", "-conf", "/run/Corefile"});
}

std::vector<std::string> api_server() {
    return {"kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            "--advertise-address=" + layout::control_address,
            fmt::format("--secure-port={}", layout::api_port),
            "--service-cluster-ip-range=" + layout::service_range,
            "--tls-cert-file=" + pki("apiserver.crt"),
            "--tls-private-key-file=" + pki("apiserver.key"),
            "--client-ca-file=" + pki("ca.crt"),
            "--anonymous-auth=false",
            "--authorization-mode=Node,RBAC",
            "--enable-admission-plugins=NodeRestriction",
            "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
            "--service-account-key-file=" + pki("service-accounts.crt"),
            "--service-account-signing-key-file=" + pki("service-accounts.key"),
            "--kubelet-certificate-authority=" + pki("ca.crt"),
            "--kubelet-client-certificate=" + pki("kubelet-client.crt"),
            "--kubelet-client-key=" + pki("kubelet-client.key"),
            "--kubelet-preferred-address-types=InternalIP",
            "--requestheader-client-ca-file=" + pki("front-proxy-ca.crt"),
            "--requestheader-allowed-names=front-proxy-client",
            "--requestheader-username-headers=X-Remote-User",
            "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            "--proxy-client-cert-file=" + pki("front-proxy.crt"),
            "--proxy-client-key-file=" + pki("front-proxy.key"),
            "--enable-aggregator-routing"};
}

std::vector<std::string> controller_manager(const ClusterShape& shape) {
    std::vector<std::string> arguments{"kube-controller-manager",
                                       "--kubeconfig=" + pki("controller-manager.conf"),
                                       "--leader-elect=false",
                                       "--secure-port=0",
                                       "--root-ca-file=" + pki("ca.crt"),
                                       "--service-account-private-key-file=" + pki("service-accounts.key"),
                                       "--flex-volume-plugin-dir=/run/volume-plugins",
                                       "--enable-hostpath-provisioner"};
    for (const auto& [flag, value] : autoscaler_flags(shape)) arguments.push_back(fmt::format("--{}={}", flag, value));
    return arguments;
}

bool is_ready(const kube::Client& client) try {
    return client.send({.url = "/readyz", .timeout = 2s}).ok();
} catch (const http::TransportError&) {
    return false;
}

// The provisioner makes a folder that only root can write, and fsGroup does not apply to a host path.
void open_up_volumes() {
    std::error_code deleted;
    for (const auto& volume : fs::directory_iterator(volumes_folder, deleted)) {
        if (volume.status(deleted).permissions() == static_cast<fs::perms>(0750) && fs::is_empty(volume, deleted)) {
            fs::permissions(volume, fs::perms::all, deleted);
        }
    }
}

}  // namespace

void run_control_plane(const ClusterHome& home, const Cgroup& cgroup, const ApiRelay& relay) {
    mount_own_folders(home.folder());
    reset_environment();
    build_network(home.shape);
    std::vector<Sandbox> nodes;
    for (int node = 1; node <= home.shape.nodes; ++node) {
        const auto own = child_of(cgroup, layout::node_name(node));
        create_cgroup(own);
        favour_cgroup(own, 4);  // In production the control plane takes nothing from the pods.
        nodes.emplace_back([&] { run_node(home.shape, node, own); });
    }
    const auto a_node_ended = [&] { return !std::ranges::all_of(nodes, &Sandbox::running); };

    Daemons daemons(layout::home + "/log");
    start_etcd(daemons);
    daemons.start(api_server());
    relay.serve_in_background(layout::api_port);
    const kube::Client client(kube::read_kubeconfig(pki("bootstrap.conf")));
    daemons.tend_until([&] { return is_ready(client); }, 50ms);

    write_file(api_ready_marker, "");
    daemons.start(controller_manager(home.shape));
    daemons.start(
        {"kube-scheduler", "--kubeconfig=" + pki("scheduler.conf"), "--leader-elect=false", "--secure-port=0"});
    for (const auto& object : resource_objects("embedded-objects.yaml")) client.apply(object, {});
    start_dns(daemons, home.name);
    daemons.tend_until(
        [&] {
            open_up_volumes();
            return a_node_ended();
        },
        200ms);
}

}  // namespace peakproof::lab
