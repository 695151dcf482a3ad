#include <algorithm>

#include "checks/audit/model.hpp"
#include "manifests/nais.hpp"
#include "manifests/names.hpp"
#include "manifests/profiles.hpp"
#include "support/yaml_template.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::audit {
namespace {

Strategy rolling(const std::string& type, const Field& limits, std::string_view surge, std::string_view unavailable) {
    return {type, limits["maxSurge"].portion_or(surge), limits["maxUnavailable"].portion_or(unavailable), true,
            limits.where()};
}

Strategy deployment_strategy(const Field& strategy) {
    const auto type = strategy["type"];
    if (type.text() == "Recreate") return {"Recreate", "0", "100%", false, type.where()};
    if (type.unknown()) return {type.text_or(""), std::string(yaml::unfilled), "", true, type.where()};
    if (type.given() && type.text() != "RollingUpdate") type.refuse("expected RollingUpdate or Recreate");
    return rolling("RollingUpdate", strategy["rollingUpdate"], "25%", "25%");
}

Strategy argo_strategy(const Field& strategy) {
    if (strategy["blueGreen"].given()) return {"blueGreen", "100%", "0", true, strategy.where()};
    if (!strategy.at("canary.trafficRouting").given()) return rolling("canary", strategy["canary"], "25%", "25%");
    Strategy routed{"routed canary", "100%", "0", true, strategy.where()};
    for (const auto& step : strategy.at("canary.steps").items())
        routed.canary_pods = larger(routed.canary_pods, step.at("setCanaryScale.replicas").count_or(0));
    return routed;
}

void set_replicas(Workload& workload, const Field& replicas) {
    workload.max_replicas = figure_of(replicas, 1, replicas.given() ? replicas.key() : "no replicas stated");
    workload.min_replicas = workload.max_replicas.value;
}

void set_pod(Workload& workload, const Field& pod_template, const Inventory& inventory) {
    workload.pod = pod_template["spec"];
    for (const auto& label : pod_template.at("metadata.labels").items()) workload.labels[label.key()] = label.text();
    workload.containers = read_containers(workload.pod, workload.object->name_space, inventory);
    workload.grace_period = workload.pod["terminationGracePeriodSeconds"].count_or(30);
}

void read_deployment(Workload& workload, const Field& spec, const Inventory& inventory) {
    set_replicas(workload, spec["replicas"]);
    set_pod(workload, spec["template"], inventory);
    workload.strategy = deployment_strategy(spec["strategy"]);
}

void read_stateful_set(Workload& workload, const Field& spec, const Inventory& inventory) {
    set_replicas(workload, spec["replicas"]);
    set_pod(workload, spec["template"], inventory);
    workload.strategy = {spec.at("updateStrategy.type").text_or("RollingUpdate"), "0", "1", false, spec.where()};
}

void read_daemon_set(Workload& workload, const Field& spec, const Inventory& inventory) {
    workload.max_replicas = {.note = "it runs one pod a node", .where = spec.where()};
    if (const auto scheduled = workload.object->root.at("status.desiredNumberScheduled"); scheduled.given())
        workload.max_replicas = figure_of(scheduled, {}, "nodes");
    workload.min_replicas = workload.max_replicas.value;
    set_pod(workload, spec["template"], inventory);
    workload.strategy = rolling("RollingUpdate", spec.at("updateStrategy.rollingUpdate"), "0", "1");
    workload.strategy.replaces_terminating = portion(workload.strategy.max_surge, 1, Round::up) != 0;
}

void read_job(Workload& workload, const Field& spec, const Inventory& inventory) {
    set_replicas(workload, spec["parallelism"]);
    if (exceeds(workload.min_replicas, spec["completions"].count_or({}))) set_replicas(workload, spec["completions"]);
    set_pod(workload, spec["template"], inventory);
    workload.strategy = {"none", "0", "", spec["podReplacementPolicy"].text() != "Failed", spec.where()};
}

void read_cron_job(Workload& workload, const Field& spec, const Inventory& inventory) {
    read_job(workload, spec.at("jobTemplate.spec"), inventory);
    workload.min_replicas = 0;
    workload.strategy.type = spec["concurrencyPolicy"].text_or("Allow");
    workload.strategy.replaces_terminating |= workload.strategy.type != "Forbid";
}

void read_rollout(Workload& workload, const Field& spec, const Inventory& inventory) {
    set_replicas(workload, spec["replicas"]);
    workload.strategy = argo_strategy(spec["strategy"]);
    if (!spec["workloadRef"].given()) return set_pod(workload, spec["template"], inventory);
    const auto& name = spec.at("workloadRef.name").text();
    if (const auto* lender = inventory.find("Deployment", workload.object->name_space, name))
        return set_pod(workload, lender->spec()["template"], inventory);
    const Probe unknown_probe;
    workload.containers.push_back({.where = spec["workloadRef"].where(),
                                   .unread_env = {{"Deployment", name}},
                                   .readiness = unknown_probe,
                                   .pre_stop = {.sleep = {}}});
}

void read_application(Workload& workload, const Field& spec, const Inventory& inventory) {
    const NaisApplication application(workload.object->root);
    const auto deployment = application.deployment_spec();
    read_deployment(workload, Field(deployment), inventory);
    workload.pod = {};
    const auto most = application.max_replicas();
    workload.max_replicas =
        figure_of(most.field, most.fallback, application.autoscales() ? "nais replicas.max" : "nais replicas.min");
    for (const auto& files : spec["filesFrom"].items()) {
        if (const auto name = files["configmap"]; name.given())
            mount_files(workload.containers.front(), {"ConfigMap", name.text()},
                        inventory.find("ConfigMap", workload.object->name_space, name.text()));
    }
    workload.containers.front().file_settings = file_settings_in_force(workload.containers.front());
}

void read_pooler(Workload& workload, const Field& spec, const Inventory& /*inventory*/) {
    set_replicas(workload, spec["instances"]);
    workload.labels = {{"cnpg.io/poolerName", workload.name()}};
    workload.strategy = deployment_strategy(spec["deploymentStrategy"]);
}

// Crunchy's and Zalando's operators run PgBouncer from a section of the database's own resource.
std::optional<Workload> operators_pooler(const Object& cluster) {
    Workload pooler{.object = &cluster};
    if (cluster.kind == "postgresql") {
        constexpr std::int64_t default_instances = 2;
        const auto settings = cluster.spec()["connectionPooler"];
        if (!yaml::is_true(cluster.spec()["enableConnectionPooler"].text_or(settings.given() ? "true" : ""))) return {};
        pooler.own_name = cluster.name + "-pooler";
        pooler.max_replicas = figure_of(settings["numberOfInstances"], default_instances, "numberOfInstances");
    } else if (one_of(cluster.kind, {"PostgresCluster", "PerconaPGCluster"}) &&
               cluster.spec().at("proxy.pgBouncer").given()) {
        pooler.own_name = cluster.name + "-pgbouncer";
        pooler.max_replicas = figure_of(cluster.spec().at("proxy.pgBouncer.replicas"), 1, "replicas");
    } else {
        return {};
    }
    pooler.min_replicas = pooler.max_replicas.value;
    pooler.strategy = deployment_strategy({});
    return pooler;
}

}  // namespace

Figure figure_of(const Field& field, Count fallback, const std::string& note) {
    const auto value = field.count_or(fallback);
    if (field.unknown()) return {{}, Origin::unknown, note + " is a placeholder", field.where()};
    if (!value) return {{}, Origin::unknown, note, field.where()};
    return {value, field.given() ? Origin::stated : Origin::by_default, note, field.where()};
}

// No rollout makes more than one new pod for each replica, but all the old ones may still be terminating by then.
Demand Strategy::pods_at(Count replicas) const {
    if (!replicas) return {{}, {}, {}};
    const auto extra = portion(max_surge, replicas, Round::up);
    const auto surge = plus(replicas, larger(exceeds(extra, replicas) ? replicas : extra, canary_pods));
    return {replicas, surge, replaces_terminating ? plus(replicas, larger(replicas, canary_pods)) : surge};
}

std::optional<bool> Workload::has_readiness_probe() const {
    bool unknown = containers.empty();
    for (const auto& container : containers) {
        if (container.readiness && !container.readiness->handler.empty()) return true;
        unknown |= container.readiness.has_value();
    }
    return unknown ? std::nullopt : std::optional(false);
}

bool Workload::stops_abruptly() const {
    return !containers.empty() &&
           std::ranges::all_of(containers, [](const Container& container) { return container.pre_stop.sleep == 0; });
}

bool Workload::takes_traffic() const {
    // nais gives every Application a Service, so look for someone who may call it.
    if (is("Application"))
        return object->spec()["ingresses"].given() || object->spec().at("accessPolicy.inbound.rules").given();
    return !is("Job") && !is("CronJob") && std::ranges::any_of(services, [&](const Object* service) {
        return (is_routed_to || carries_traffic(*service)) && has_port_of(*service);
    });
}

bool Workload::has_port_of(const Object& service) const {
    const auto ports = service.spec()["ports"].items();
    // An injected sidecar may bring the port.
    const auto injects = [](const Field& annotation) { return Name(annotation.key()).contains({"inject", "dapr"}); };
    if (ports.empty() || !pod.given() ||
        std::ranges::any_of(object->spec().at("template.metadata.annotations").items(), injects))
        return true;
    return std::ranges::any_of(ports, [&](const Field& port) {
        const auto target = port["targetPort"];
        const auto has_it = [&](const Field& container) { return has_named_port(container, target.text()); };
        return !target.given() || target.unknown() || whole_number(target.text()) || pod["containers"].unknown() ||
               std::ranges::any_of(pod["containers"].items(), has_it) ||
               std::ranges::any_of(pod["initContainers"].items(), has_it);
    });
}

bool carries_traffic(const Object& service) {
    const auto ports = service.spec()["ports"].items();
    const auto is_for_metrics = [](const Field& port) {
        return Name(port["name"].text()).contains({"metrics", "prometheus", "exporter"});
    };
    return service.spec()["clusterIP"].text() != "None" && !service.name.ends_with("-metrics") &&
           (ports.empty() || !std::ranges::all_of(ports, is_for_metrics));
}

const Container* Workload::server(Product product) const {
    const auto found = std::ranges::find(products, product);
    return found != products.end() ? &containers[static_cast<std::size_t>(found - products.begin())] : nullptr;
}

const Container* Workload::mysql_server() const {
    return is_mysql(product()) ? server(product()) : nullptr;
}

const Container* Workload::sql_server() const {
    return is_sql(product()) ? server(product()) : nullptr;
}

Product Workload::product() const {
    auto found = std::ranges::find_if(products, is_sql);
    if (found == products.end())
        found = std::ranges::find_if(products, [](Product one) { return one != Product::none; });
    return found != products.end() ? *found : Product::none;
}

bool Workload::is_data_store() const {
    if (product() == Product::none || product() == Product::pgbouncer) return false;
    const auto belongs = [&](const Container& one) {
        return one.program() == server(product())->program() || one.program().contains("exporter") ||
               product_run_by(one) != Product::none;
    };
    return is_sql(product()) || std::ranges::all_of(containers, belongs);
}

std::optional<Workload> read_workload(const Object& object, const Inventory& inventory) {
    static const std::map<std::string_view, void (*)(Workload&, const Field&, const Inventory&)> readers{
        {"Deployment", read_deployment},   {"StatefulSet", read_stateful_set},
        {"DaemonSet", read_daemon_set},    {"Job", read_job},
        {"CronJob", read_cron_job},        {"Rollout", read_rollout},
        {"Application", read_application}, {"Pooler", read_pooler}};
    const auto reader = readers.find(object.kind);
    if (reader == readers.end()) return operators_pooler(object);
    Workload workload{.object = &object};
    reader->second(workload, object.spec(), inventory);
    // A Job or a DaemonSet that has a server's image is running its tools.
    const bool may_serve = workload.is("Deployment") || workload.is("StatefulSet");
    for (const auto& container : workload.containers) {
        const auto product = product_run_by(container);
        workload.products.push_back(may_serve || product == Product::pgbouncer ? product : Product::none);
    }
    return workload;
}

}  // namespace peakproof::audit
