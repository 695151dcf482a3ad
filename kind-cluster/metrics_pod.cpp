#include "kind-cluster/metrics_pod.hpp"

#include <fmt/format.h>

#include "kind-cluster/pki.hpp"
#include "kind-cluster/resources.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

// In base64. A running pod keeps the certificate that it has.
Substitutions serving_certificate(const kube::Client& client) {
    if (const auto secret = client.find("/api/v1/namespaces/peakproof-system/secrets/metrics-tls")) {
        return texts_at(*secret, "/data");
    }
    const auto authority = make_authority("peakproof-metrics-ca");
    const auto server = issue_certificate(authority, {"metrics", {}, {"DNS:metrics.peakproof-system.svc"}});
    return {{"ca.crt", to_base64(authority.certificate)},
            {"tls.crt", to_base64(server.certificate)},
            {"tls.key", to_base64(server.key)}};
}

}  // namespace

void install_metrics_pod(const kube::Client& client, const MetricsPod& pod) {
    auto values = serving_certificate(client);
    values["image"] = pod.image;
    values["resolution"] = fmt::format("{}s", to_seconds(pod.resolution));
    values["more_arguments"] = pod.verify_kubelets ? "" : ", --kubelet-insecure-tls";
    for (const auto* file : {"metrics-pod.yaml", "usage-pods.yaml"}) {
        for (const auto& object : resource_objects(file, values)) client.apply(object, "peakproof-system");
    }
}

}  // namespace peakproof::lab
