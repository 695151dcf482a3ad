#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "checks/audit/options.hpp"
#include "checks/audit/report.hpp"
#include "manifests/container.hpp"
#include "manifests/server_kinds.hpp"

namespace peakproof::audit {

struct Workload;

/// How pods are replaced.
struct Strategy {
    std::string type;
    std::string max_surge = "0";
    std::string max_unavailable;
    bool replaces_terminating = false;  ///< A new pod starts while the old one still holds its connections.
    yaml::Location where;
    Count canary_pods = 0;  ///< The most that a step asks for outright, whatever the replicas.

    Demand pods_at(Count replicas) const;
};

struct Metric {
    std::string name;       ///< "cpu", a metric's name, or a KEDA trigger's type.
    std::string container;  ///< Where it reads one container alone.
    std::string target_type;
    std::string target;
    std::string topic;  ///< Where it is the lag of a Kafka consumer group.
    std::string group;
    Field field;
    Field settings;        ///< A KEDA trigger's metadata.
    bool per_pod = false;  ///< A custom metric that each pod reports.

    bool is_resource() const { return name == "cpu" || name == "memory"; }
};

/// An HPA, a ScaledObject, or the scaling of a nais Application.
struct Autoscaler {
    const Object* object = nullptr;
    Field target;                        ///< Its scaleTargetRef.
    const Workload* workload = nullptr;  ///< Null if that is not among the objects.
    Count min, max;
    yaml::Location max_where;
    std::vector<Metric> metrics;
    Field behavior;
};

struct Workload {
    const Object* object = nullptr;
    std::size_t index = 0;
    WorkloadFacts facts;  ///< From options and annotations.
    Field pod;            ///< The pod's spec; absent where an operator makes it.
    std::map<std::string, std::string> labels;
    std::vector<Container> containers;
    std::vector<Product> products;  ///< The server that each of them runs, if any.
    Count grace_period;
    Count min_replicas;
    Figure max_replicas;
    Strategy strategy;
    std::vector<const Autoscaler*> autoscalers;
    std::vector<const Object*> services;
    std::vector<const Object*> disruption_budgets;
    std::vector<const Workload*>
        also_selects;      ///< If it has an autoscaler: the others whose pods its selector matches.
    std::string own_name;  ///< Of the pooler that an operator runs beside the database `object`.

    bool is_routed_to = false;  ///< An Ingress or a route leads to one of its Services, which may be headless.
    bool has_namesake = false;  ///< In another namespace.

    std::string label() const { return has_namesake ? object->name_space + "/" + name() : name(); }
    const std::string& name() const { return own_name.empty() ? object->name : own_name; }
    bool has_port_of(const Object& service) const;  ///< False if the Service names only ports that its pods lack.
    bool is(std::string_view kind) const { return object->kind == kind; }
    Demand pods() const { return strategy.pods_at(max_replicas.value); }
    std::optional<bool> has_readiness_probe() const;
    bool takes_traffic() const;   ///< Through a load-balanced Service.
    bool stops_abruptly() const;  ///< No preStop hook waits for traffic to leave.
    const Container* server(Product product) const;
    const Container* postgres_server() const { return server(Product::postgres); }
    const Container* redis_server() const { return server(Product::redis); }
    const Container* mysql_server() const;  ///< MySQL or MariaDB.
    const Container* sql_server() const;
    Product product() const;     ///< The SQL server that it runs, or else any other.
    bool is_data_store() const;  ///< A data store or a broker; not an application that has Redis as a sidecar.
};

/// One environment's workloads, tied to their autoscalers, Services and disruption budgets. It refers to `documents`.
class Model {
public:
    Model(const std::vector<yaml::Node>& documents, Options given);
    Model(const Model&) = delete;
    Model& operator=(const Model&) = delete;

    Options options;
    Inventory inventory;
    std::deque<Workload> workloads;
    std::deque<Autoscaler> autoscalers;
    std::map<const Object*, std::vector<const Workload*>> selected;  ///< By each Service and disruption budget.
    std::map<std::string, Count> partitions;                         ///< By topic.

    /// The workload that a reference with a kind and a name, such as a scaleTargetRef, points at.
    const Workload* referred_to(const Field& reference, const std::string& name_space) const;
    const Workload* workload_of(const Object* object) const;
    /// The Service that a pod in `name_space` reaches by NAME, NAME.NAMESPACE[.svc…] or POD.NAME[.NAMESPACE[.svc…]].
    const Object* service_at(const std::string& host, const std::string& name_space) const;
    /// The server behind that Service.
    Product product_behind(const std::string& host, const std::string& name_space) const;

    bool knows_namespace = false;  ///< If none is stated or given, the objects may be bound for any.

private:
    void attach_autoscalers();
    void attach_selectors();
    void attach_routes(const std::vector<yaml::Node>& documents);
    void apply_facts();

    std::map<const Object*, Workload*> by_object_;
};

/// Whether a Service balances requests, and is neither headless nor there for metrics alone.
bool carries_traffic(const Object& service);

/// Unset for an object of another kind.
std::optional<Workload> read_workload(const Object& object, const Inventory& inventory);
std::optional<Autoscaler> read_autoscaler(const Object& object);

/// A count that a manifest states, or else leaves to `fallback`.
Figure figure_of(const Field& field, Count fallback, const std::string& note);

}  // namespace peakproof::audit
