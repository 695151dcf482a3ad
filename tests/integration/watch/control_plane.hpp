#pragma once

#include <csignal>

#include <fmt/format.h>

#include "harness/kube/client.hpp"
#include "kind-cluster/pki.hpp"
#include "kind-cluster/tools.hpp"
#include "support/text.hpp"
#include "tests/fixtures/server_process.hpp"

namespace peakproof::test {

/// A real etcd and API server on loopback. With no controllers and no nodes, nothing changes unless a test changes it.
/// etcd is compacted every second, in place of every five minutes.
class ControlPlane {
public:
    static ControlPlane& shared() {
        static ControlPlane plane;
        return plane;
    }

    static inline const std::string token = random_hex(16);  ///< Another administrator's.

    std::uint16_t port() const { return port_; }
    const std::string& authority() const { return authority_.certificate; }

    /// An administrator, who comes in by this port.
    kube::Client client(std::uint16_t port) const {
        kube::Credentials credentials{
            {.ca_pem = authority_.certificate, .certificate_pem = admin_.certificate, .key_pem = admin_.key}};
        return kube::Client({.server = fmt::format("https://127.0.0.1:{}", port),
                             .credentials = [credentials = std::move(credentials)](bool) { return credentials; }});
    }

private:
    ControlPlane() {
        const auto server = lab::issue_certificate(authority_, {.name = "api", .addresses = {"IP:127.0.0.1"}});
        const auto file = [&](const std::string& name, const std::string& contents) {
            write_file(folder_.path() / name, contents);
            return (folder_.path() / name).string();
        };
        const auto certificate = file("api.crt", server.certificate);
        const auto key = file("api.key", server.key);
        const auto etcd = fmt::format("http://127.0.0.1:{}", fixtures::free_port());
        etcd_.emplace(
            std::vector<std::string>{"env", "ETCD_UNSUPPORTED_ARCH=arm64", lab::tool("etcd"),
                                     "--data-dir=" + (folder_.path() / "etcd").string(), "--listen-client-urls=" + etcd,
                                     "--advertise-client-urls=" + etcd, "--listen-peer-urls=http://127.0.0.1:0"},
            SIGKILL);
        api_.emplace(
            std::vector<std::string>{
                lab::tool("kube-apiserver"), "--etcd-servers=" + etcd, "--etcd-compaction-interval=1s",
                "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
                fmt::format("--secure-port={}", port_), "--service-cluster-ip-range=10.96.0.0/24",
                "--tls-cert-file=" + certificate, "--tls-private-key-file=" + key,
                "--client-ca-file=" + file("ca.crt", authority_.certificate), "--anonymous-auth=false",
                "--token-auth-file=" + file("tokens.csv", token + ",pod,1,system:masters\n"),
                "--service-account-issuer=https://test", "--service-account-key-file=" + certificate,
                "--service-account-signing-key-file=" + key, "--disable-admission-plugins=ServiceAccount"},
            SIGKILL);
        api_->await([&] { kube::require_ok(client(port_).send({.url = "/readyz"}), "readyz"); });
    }

    TemporaryDirectory folder_;
    lab::KeyPair authority_ = lab::make_authority("test");
    lab::KeyPair admin_ = lab::issue_certificate(authority_, {.name = "admin", .group = "system:masters"});
    std::uint16_t port_ = fixtures::free_port();
    std::optional<fixtures::ServerProcess> etcd_;
    std::optional<fixtures::ServerProcess> api_;
};

}  // namespace peakproof::test
