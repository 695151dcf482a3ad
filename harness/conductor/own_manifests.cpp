#include "harness/conductor/own_manifests.hpp"

#include <array>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "harness/agent/protocol.hpp"
#include "harness/conductor/own_mesh.hpp"
#include "harness/gateway/proxy.hpp"
#include "harness/observers/kubernetes_states.hpp"
#include "harness/undo/guardian.hpp"
#include "harness/undo/journal.hpp"
#include "kind-cluster/resources.hpp"
#include "model/scenario/addresses.hpp"
#include "model/scenario/namespaces.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

constexpr auto run_label = "peakproof.dev/run";
constexpr auto node_account = "peakproof-nodes";
constexpr std::int64_t first_spare_port = 19'732;

/// What the control plane may reach on the nodes of the common EKS set-up. GKE's private clusters open the first two.
constexpr std::array<std::uint16_t, 7> ports_open_to_control_plane{10'250, 443, 9443, 8443, 6443, 4443, 10'251};
constexpr std::uint16_t first_unprivileged_port = 1024;

// Within the `restricted` Pod Security level. The image names its user, and the pod does not: OpenShift picks one
// itself, and refuses a pod that asks for another.
constexpr auto pod_spec = R"({
    "enableServiceLinks": false, "automountServiceAccountToken": false, "terminationGracePeriodSeconds": 5,
    "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
    "containers": [{
        "name": "peakproof", "imagePullPolicy": "IfNotPresent",
        "securityContext": {"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}}}]})";

constexpr auto guardian_rules = R"([
    {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": ["peakproof-journal"], "verbs": ["get", "patch", "delete"]},
    {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "resourceNames": ["peakproof-journal"], "verbs": ["get", "patch"]},
    {"apiGroups": [""], "resources": ["services"], "verbs": ["get", "patch"]},
    {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "delete"]},
    {"apiGroups": ["apps"], "resources": ["statefulsets"], "verbs": ["get", "patch"]}])";

constexpr auto agent_rules = R"([
    {"apiGroups": [""], "resources": ["services"], "verbs": ["get"]},
    {"apiGroups": ["discovery.k8s.io"], "resources": ["endpointslices"], "verbs": ["list", "watch"]}])";

json::object labels(const RunIdentity& run, const std::string& role) {
    return {{run_label, run.id}, {role_label, role}};
}

json::value object(const RunIdentity& run, const std::string& role, const char* api_version, const char* kind,
                   json::object body = {}) {
    body["apiVersion"] = api_version;
    body["kind"] = kind;
    body["metadata"] = {{"name", run.name(role)}, {"labels", labels(run, role)}, {"ownerReferences", run.owner()}};
    return body;
}

json::object from_secret(const RunIdentity& run, const char* variable) {
    return {{"name", variable}, {"valueFrom", {{"secretKeyRef", {{"name", run.name("secret")}, {"key", variable}}}}}};
}

json::object toleration_of(const OwnPodSettings::Toleration& given) {
    const char* implied = given.value ? "Equal" : "Exists";
    json::object toleration{{"operator", given.comparison.empty() ? implied : given.comparison}};
    if (!given.key.empty()) toleration["key"] = given.key;
    if (given.value) toleration["value"] = *given.value;
    if (!given.effect.empty()) toleration["effect"] = given.effect;
    return toleration;
}

// The scenario's labels and annotations come last, so that they can take back one of ours.
json::object pod_metadata(const RunIdentity& run, const std::string& role, const std::vector<std::uint16_t>& ports) {
    json::object metadata{{"labels", labels(run, role)}};
    mark_for_mesh(metadata, run.pods.join_mesh, ports);
    for (const auto& [key, value] : run.pods.labels) metadata["labels"].as_object()[key] = value;
    for (const auto& [key, value] : run.pods.annotations) metadata["annotations"].as_object()[key] = value;
    return metadata;
}

// The sysctl is among Kubernetes' safe ones.
void allow_port(json::value& pod, std::uint16_t port) {
    constexpr auto sysctls = R"([{"name": "net.ipv4.ip_unprivileged_port_start", "value": "0"}])";
    if (port < first_unprivileged_port) pod.set_at_pointer("/spec/securityContext/sysctls", json::parse(sysctls));
}

json::value pod_template(const RunIdentity& run, const std::string& role, json::array arguments,
                         const std::vector<std::uint16_t>& ports) {
    json::value pod = {{"metadata", pod_metadata(run, role, ports)}, {"spec", json::parse(pod_spec)}};
    allow_port(pod, ports.front());
    auto& spec = pod.at("spec").as_object();
    spec["nodeSelector"] = to_json(run.pods.node_selector);
    auto& tolerations = spec["tolerations"].emplace_array();
    for (const auto& toleration : run.pods.tolerations) tolerations.push_back(toleration_of(toleration));
    auto& pull_secrets = spec["imagePullSecrets"].emplace_array();
    for (const auto& name : run.pods.pull_secrets) pull_secrets.push_back(json::object{{"name", name}});

    auto& container = pod.at_pointer("/spec/containers/0").as_object();
    container["image"] = run.image;
    container["args"] = std::move(arguments);
    container["env"] = json::array{from_secret(run, token_variable),
                                   json::object{{"name", port_variable}, {"value", std::to_string(ports.front())}}};
    // Once it is Ready it listens, so a call that then fails was stopped on the way.
    container["readinessProbe"] =
        json::object{{"tcpSocket", {{"port", control_port}}}, {"periodSeconds", 1}, {"timeoutSeconds", 5}};
    return pod;
}

std::vector<json::value> with_account(const RunIdentity& run, const std::string& role, const char* rules,
                                      json::value& pod) {
    pod.set_at_pointer("/spec/serviceAccountName", run.name(role));
    pod.set_at_pointer("/spec/automountServiceAccountToken", true);
    constexpr auto rbac = "rbac.authorization.k8s.io/v1";
    const json::object role_reference{
        {"apiGroup", "rbac.authorization.k8s.io"}, {"kind", "Role"}, {"name", run.name(role)}};
    const json::array subjects(1, json::object{{"kind", "ServiceAccount"}, {"name", run.name(role)}});
    return {object(run, role, "v1", "ServiceAccount"), object(run, role, rbac, "Role", {{"rules", json::parse(rules)}}),
            object(run, role, rbac, "RoleBinding", {{"roleRef", role_reference}, {"subjects", subjects}})};
}

json::value deployment(const RunIdentity& run, const std::string& role, const json::value& pod) {
    return object(run, role, "apps/v1", "Deployment",
                  {{"spec", {{"replicas", 1}, {"selector", {{"matchLabels", labels(run, role)}}}, {"template", pod}}}});
}

bool carries_http(const json::value& port) {
    static const std::set<std::int64_t> other_protocols{443, 3306, 5432, 6379, 6432, 8443, 9092};
    static const std::set<std::string> cleartext{"http", "http2", "h2c", "grpc", "grpc-web", "kubernetes.io/h2c"};
    if (const auto protocol = text_at(port, "/appProtocol"); !protocol.empty())
        return cleartext.contains(boost::to_lower_copy(protocol));
    return !other_protocols.contains(integer_at(port, "/port").value_or(0));
}

std::int64_t numbered_target(const json::value& port) {
    return integer_at(port, "/targetPort").value_or(integer_at(port, "/port").value_or(0));
}

void require_interceptable(const json::value& service) {
    const auto refuse = [&](std::string_view why) {
        throw BadInput(fmt::format("peakproof's gateway cannot go in front of the Service {}: {}",
                                   text_at(service, "/metadata/name"), why));
    };
    if (text_at(service, "/spec/clusterIP") == "None") refuse("it is headless, so its clients dial pods directly");
    if (texts_at(service, "/spec/selector").empty() && text_at(service, "/spec/externalName").empty())
        refuse("it has no selector");
    if (array_at(service, "/spec/ports").empty()) refuse("it lists no ports");
    for (const auto& port : array_at(service, "/spec/ports")) {
        if (const auto protocol = text_at(port, "/protocol"); !protocol.empty() && protocol != "TCP")
            refuse("it has a port that is not TCP");
    }
}

json::value origin_copy(const RunIdentity& run, const std::string& role, const json::value& service) {
    auto ports = array_at(service, "/spec/ports");
    for (auto& port : ports) port.as_object().erase("nodePort");
    json::object spec{{"selector", value_at(service, "/spec/selector")},
                      {"ports", ports},
                      {"publishNotReadyAddresses", value_at(service, "/spec/publishNotReadyAddresses") == true}};
    for (const auto* key : {"ipFamilies", "ipFamilyPolicy"}) {
        if (const auto* value = value_at(service, "/spec").as_object().if_contains(key)) spec[key] = *value;
    }
    auto origin = object(run, role, "v1", "Service", {{"spec", spec}});
    origin.set_at_pointer("/metadata/name", origin_service(text_at(service, "/metadata/name")));
    return origin;
}

}  // namespace

std::string RunIdentity::name(std::string_view role) const {
    return fmt::format("peakproof-{}-{}", role, id);
}

std::string RunIdentity::selector() const {
    return fmt::format("{}={}", run_label, id);
}

json::array RunIdentity::owner() const {
    return json::array(
        1, json::object{{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"name", journal_name}, {"uid", journal_uid}});
}

std::vector<std::uint16_t> control_ports(const RunIdentity& run, const std::set<std::int64_t>& taken) {
    const auto* open =
        std::ranges::find_if(ports_open_to_control_plane, [&](auto port) { return !taken.contains(port); });
    const auto first = static_cast<std::uint16_t>(
        run.pods.port.value_or(open != ports_open_to_control_plane.end() ? *open : control_port));
    if (first == control_port) return {control_port};
    return {first, control_port};
}

json::value journal_manifest(const RunIdentity& run) {
    const json::object annotations{{"peakproof.dev/image", run.image},
                                   {"peakproof.dev/own-pods", json::serialize(to_json(run.pods))}};
    const json::object metadata{
        {"name", journal_name}, {"labels", labels(run, "journal")}, {"annotations", annotations}};
    return {{"apiVersion", "v1"}, {"kind", "ConfigMap"}, {"metadata", metadata}};
}

RunIdentity run_of_journal(const json::value& journal) {
    const auto pods = text_at(journal, "/metadata/annotations/peakproof.dev~1own-pods");
    return {.id = text_at(journal, "/metadata/labels/peakproof.dev~1run"),
            .image = text_at(journal, "/metadata/annotations/peakproof.dev~1image"),
            .journal_uid = text_at(journal, "/metadata/uid"),
            .pods = pods.empty() ? OwnPodSettings() : from_json<OwnPodSettings>(json::parse(pods))};
}

json::value lease_manifest(const RunIdentity& run) {
    const json::object spec{{"holderIdentity", run.id}, {"leaseDurationSeconds", heartbeat_timeout / 1s}};
    auto lease = object(run, "lease", "coordination.k8s.io/v1", "Lease", {{"spec", spec}});
    lease.set_at_pointer("/metadata/name", journal_name);
    return lease;
}

json::value secret_manifest(const RunIdentity& run, const std::string& token, const Scenario& scenario,
                            const std::string& other_namespace) {
    json::object admin_urls;
    for (const auto& name : scenario.needs.admin_databases) {
        const auto& database = scenario.databases.at(name);
        if (other_namespace.empty() || locate(database.server).name_space == other_namespace)
            admin_urls[name] = database.admin_url;
    }
    return object(
        run, "secret", "v1", "Secret",
        {{"stringData", json::object{{token_variable, token}, {admin_urls_variable, json::serialize(admin_urls)}}}});
}

std::vector<json::value> guardian_manifests(const RunIdentity& run, bool for_nodes) {
    auto pod = pod_template(run, "guardian", {"guardian", run.journal_uid}, control_ports(run));
    pod.at_pointer("/spec/containers/0/env").as_array().push_back(from_secret(run, admin_urls_variable));
    auto manifests = with_account(run, "guardian", guardian_rules, pod);
    if (for_nodes) {
        pod.set_at_pointer("/spec/serviceAccountName", node_account);
        manifests.back().set_at_pointer("/subjects/0/name", node_account);
        manifests.erase(manifests.begin());
    }
    manifests.push_back(deployment(run, "guardian", pod));
    return manifests;
}

std::vector<json::value> node_account_manifests(const std::string& name_space) {
    constexpr auto binding = R"({{
        "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {{"name": "{0}-{1}"}},
        "roleRef": {{"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "{0}"}},
        "subjects": [{{"kind": "ServiceAccount", "name": "{0}", "namespace": "{1}"}}]}})";
    auto objects = lab::resource_objects("node-role.yaml");
    objects.push_back(json::parse(fmt::format(binding, node_account, name_space)));
    return {objects.begin(), objects.end()};
}

std::vector<json::value> agent_manifests(const RunIdentity& run, const Scenario& scenario) {
    auto pod = pod_template(run, "agent", {"agent"}, control_ports(run));
    pod.set_at_pointer("/spec/restartPolicy", "Never");
    const json::object spread{{"maxSkew", 1},
                              {"topologyKey", "kubernetes.io/hostname"},
                              {"whenUnsatisfiable", "ScheduleAnyway"},
                              {"labelSelector", {{"matchLabels", labels(run, "agent")}}}};
    pod.set_at_pointer("/spec/topologySpreadConstraints", json::array(1, spread));
    auto manifests = with_account(run, "agent", agent_rules, pod);
    const json::object spec{{"completionMode", "Indexed"},
                            {"completions", scenario.agents},
                            {"parallelism", scenario.agents},
                            {"backoffLimit", 0},
                            {"template", pod}};
    manifests.push_back(object(run, "agent", "batch/v1", "Job", {{"spec", spec}}));
    return manifests;
}

std::vector<json::value> agent_rights_elsewhere(const RunIdentity& run, const std::string& own) {
    json::value unused_pod;
    auto manifests = with_account(run, "agent", agent_rules, unused_pod);
    manifests.back().set_at_pointer("/subjects/0/namespace", own);
    manifests.erase(manifests.begin());
    return manifests;
}

// The gateway takes the very ports that the Service targets, so that only the selector has to change.
GatewayPlan plan_gateway(const RunIdentity& run, const json::value& service, const std::string& name_in_run,
                         std::size_t number) {
    require_interceptable(service);
    const auto name = text_at(service, "/metadata/name");
    const auto outside_host = text_at(service, "/spec/externalName");
    GatewayPlan plan{.role = fmt::format("gateway-{}", number)};
    const auto upstream = outside_host.empty() ? origin_service(name) : outside_host;
    std::set<std::int64_t> taken;
    for (const auto& port : array_at(service, "/spec/ports")) {
        if (text_at(port, "/targetPort").empty()) taken.insert(numbered_target(port));
    }
    plan.control_ports = control_ports(run, taken);
    for (const auto port : plan.control_ports) {
        if (taken.insert(port).second) continue;
        throw BadInput(
            fmt::format("peakproof's gateway cannot go in front of the Service {}: it targets the port {}, which is {}",
                        name, port, port == control_port ? "peakproof's own" : "`own_pods.port`"));
    }

    std::vector<gateway::Route> routes;
    std::map<std::string, std::int64_t> named;
    json::array named_ports;
    for (const auto& port : array_at(service, "/spec/ports")) {
        const auto target = text_at(port, "/targetPort");
        if (!target.empty() && !named.contains(target)) {
            auto& spare = named[target] = first_spare_port;
            while (!taken.insert(spare).second) ++spare;
            named_ports.push_back({{"name", target}, {"containerPort", spare}});
        }
        const auto listen_port = static_cast<std::uint16_t>(target.empty() ? numbered_target(port) : named.at(target));
        if (std::ranges::contains(routes, listen_port, &gateway::Route::listen_port)) continue;
        routes.push_back({"", listen_port, upstream, static_cast<std::uint16_t>(integer_at(port, "/port").value_or(0)),
                          carries_http(port)});
    }
    plan.sees_requests = std::ranges::all_of(routes, &gateway::Route::http);
    auto pod =
        pod_template(run, plan.role, {"gateway", name_in_run, json::serialize(to_json(routes))}, plan.control_ports);
    pod.set_at_pointer("/spec/containers/0/ports", named_ports);
    for (const auto& route : routes) allow_port(pod, route.listen_port);
    plan.manifests.push_back(deployment(run, plan.role, pod));
    plan.spec["selector"] = labels(run, plan.role);
    if (outside_host.empty()) {
        plan.manifests.push_back(origin_copy(run, plan.role, service));
    } else {
        plan.spec["type"] = "ClusterIP";
        plan.spec["externalName"] = nullptr;
    }
    return plan;
}

}  // namespace peakproof
