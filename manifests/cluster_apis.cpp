#include "manifests/cluster_apis.hpp"

#include <array>
#include <string_view>

#include <fmt/format.h>

#include "support/text.hpp"

namespace peakproof {
namespace {

// Charts ask for a kind as often as for its group, and Helm knows none of them by itself.
constexpr auto lab_kinds = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"v1",
     "ConfigMap Endpoints LimitRange Namespace PersistentVolume PersistentVolumeClaim Pod ReplicationController "
     "ResourceQuota Secret Service ServiceAccount"},
    {"admissionregistration.k8s.io/v1",
     "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding "
     "ValidatingWebhookConfiguration"},
    {"apiextensions.k8s.io/v1", "CustomResourceDefinition"},
    {"apiregistration.k8s.io/v1", "APIService"},
    {"apps/v1", "DaemonSet Deployment ReplicaSet StatefulSet"},
    {"autoscaling/v1", "HorizontalPodAutoscaler"},
    {"autoscaling/v2", "HorizontalPodAutoscaler"},
    {"batch/v1", "CronJob Job"},
    {"certificates.k8s.io/v1", "CertificateSigningRequest"},
    {"coordination.k8s.io/v1", "Lease"},
    {"discovery.k8s.io/v1", "EndpointSlice"},
    {"flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration"},
    {"networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"},
    {"node.k8s.io/v1", "RuntimeClass"},
    {"policy/v1", "PodDisruptionBudget"},
    {"rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding"},
    {"scheduling.k8s.io/v1", "PriorityClass"},
    {"storage.k8s.io/v1", "CSIDriver StorageClass"},
    {"metrics.k8s.io/v1beta1", "PodMetrics"},
    {"custom.metrics.k8s.io/v1beta2", ""},
    {"external.metrics.k8s.io/v1beta1", ""},
    {"keda.sh/v1alpha1", "ScaledObject TriggerAuthentication"},
    {"nais.io/v1alpha1", "Application"},
});

}  // namespace

ClusterApis lab_apis() {
    ClusterApis lab{.version = "v1.34.3"};
    for (const auto& [api_version, kinds] : lab_kinds) {
        lab.apis.emplace_back(api_version);
        for (const auto& kind : split(kinds, ' ')) lab.apis.push_back(fmt::format("{}/{}", api_version, kind));
    }
    return lab;
}

}  // namespace peakproof
