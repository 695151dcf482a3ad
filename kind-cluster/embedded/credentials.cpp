#include "kind-cluster/embedded/credentials.hpp"

#include "kind-cluster/embedded/layout.hpp"
#include "kind-cluster/pki.hpp"
#include "kind-cluster/resources.hpp"
#include "support/text.hpp"

namespace peakproof::lab {

void write_credentials(const ClusterHome& home, int host_port) {
    const auto folder = home.folder() / "pki";
    fs::create_directory(folder);
    const auto authority = make_authority(home.name);
    const auto save = [&](const std::string& name, const KeyPair& pair) {
        write_file(folder / (name + ".crt"), pair.certificate);
        write_file(folder / (name + ".key"), pair.key, Access::owner_only);
    };
    const auto save_kubeconfig = [&](const fs::path& file, const std::string& server, const Identity& identity) {
        const auto pair = issue_certificate(authority, identity);
        write_file(file,
                   resource("kubeconfig.yaml", {{"name", home.name},
                                                {"server", "https://" + server},
                                                {"authority", to_base64(authority.certificate)},
                                                {"certificate", to_base64(pair.certificate)},
                                                {"key", to_base64(pair.key)}}),
                   Access::owner_only);
    };
    const auto save_client = [&](const std::string& name, const Identity& identity) {
        save_kubeconfig(folder / (name + ".conf"), fmt::format("{}:{}", layout::control_address, layout::api_port),
                        identity);
    };

    write_file(folder / "ca.crt", authority.certificate);
    save("apiserver",
         issue_certificate(
             authority, {.name = "kube-apiserver",
                         .addresses = {"IP:127.0.0.1", "IP:" + layout::control_address,
                                       "IP:" + layout::api_service_address, "DNS:kubernetes", "DNS:kubernetes.default",
                                       "DNS:kubernetes.default.svc", "DNS:kubernetes.default.svc.cluster.local"}}));
    save("kubelet-client", issue_certificate(authority, {"kube-apiserver-kubelet-client"}));
    save("service-accounts", make_authority("service-accounts"));

    // An authority of its own, so that no ordinary client can pose as the aggregator.
    const auto front_authority = make_authority("front-proxy-ca");
    write_file(folder / "front-proxy-ca.crt", front_authority.certificate);
    save("front-proxy", issue_certificate(front_authority, {"front-proxy-client"}));

    save_client("bootstrap", {"peakproof-bootstrap", "system:masters"});
    // With a service account for each of its controllers, it would take seconds longer to start.
    save_client("controller-manager", {"system:kube-controller-manager", "system:masters"});
    save_client("scheduler", {"system:kube-scheduler"});
    save_client("kube-proxy", {"system:kube-proxy"});
    save_client("coredns", {"coredns"});
    for (int node = 1; node <= home.shape.nodes; ++node) {
        const auto name = layout::node_name(node);
        save_client(name, {"system:node:" + name, "system:nodes"});
        save(name, issue_certificate(authority, {name, {}, {"DNS:" + name, "IP:" + layout::node_address(node)}}));
    }
    save_kubeconfig(home.kubeconfig(), fmt::format("127.0.0.1:{}", host_port), {"admin", "system:masters"});
}

}  // namespace peakproof::lab
