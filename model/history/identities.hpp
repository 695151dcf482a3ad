#pragma once

// What things are known by. These are compared whole; their names are for people, and are never read back.

#include <compare>
#include <string>
#include <utility>

#include <boost/describe.hpp>

namespace peakproof {

/// A Kubernetes object, or a server that the scenario names.
struct ObjectRef {
    std::string kind;
    std::string name_space;  ///< Empty for the run's own, and for a server.
    std::string name;

    static ObjectRef service(std::string name) { return {"Service", "", std::move(name)}; }
    static ObjectRef database(std::string name) { return {"PostgreSQL", "", std::move(name)}; }
    static ObjectRef redis(std::string name) { return {"Redis", "", std::move(name)}; }
    static ObjectRef prometheus(std::string host) { return {"Prometheus", "", std::move(host)}; }
    static ObjectRef kafka() { return {"Kafka"}; }  ///< A scenario has one cluster of brokers.
    static ObjectRef topic(std::string name) { return {"KafkaTopic", "", std::move(name)}; }

    auto operator<=>(const ObjectRef&) const = default;
};

// clang-format off
BOOST_DEFINE_ENUM_CLASS(SourceKind,
    // Observers, which report their Coverage.
    host, postgres, canary, server_log, count, transactions, pooler, lag, pod_samples, redis, keys, gauge, output,
    // The rest can only have a Gap.
    watch, gateway, agent, cli)
// clang-format on

/// Where evidence comes from.
struct SourceId {
    SourceKind kind = SourceKind::host;
    ObjectRef target;   ///< What it looks at.
    std::string whose;  ///< A consumer group, a load, or one of our own pods.
    std::string what;   ///< A query, a topic, a pattern of keys, or a Kubernetes resource.

    static SourceId host() { return {}; }
    static SourceId postgres(const std::string& database) { return in_database(SourceKind::postgres, database); }
    static SourceId canary(const std::string& database) { return in_database(SourceKind::canary, database); }
    static SourceId server_log(const std::string& database) { return in_database(SourceKind::server_log, database); }
    static SourceId pooler(const std::string& database) { return in_database(SourceKind::pooler, database); }
    static SourceId transactions(const std::string& database) {
        return in_database(SourceKind::transactions, database);
    }
    static SourceId count(const std::string& database, const std::string& query) {
        return {SourceKind::count, ObjectRef::database(database), "", query};
    }
    static SourceId lag(const std::string& group, const std::string& topic) {
        return {SourceKind::lag, ObjectRef::kafka(), group, topic};
    }
    static SourceId pod_samples(const std::string& service) {
        return {SourceKind::pod_samples, ObjectRef::service(service)};
    }
    static SourceId redis(const std::string& server) { return {SourceKind::redis, ObjectRef::redis(server)}; }
    static SourceId keys(const std::string& server, const std::string& pattern) {
        return {SourceKind::keys, ObjectRef::redis(server), "", pattern};
    }
    static SourceId gauge(const ObjectRef& server, const std::string& query) {
        return {SourceKind::gauge, server, "", query};
    }
    /// `place` is a topic on Kafka, or a query on a database.
    static SourceId output(const std::string& load, const ObjectRef& server, const std::string& place) {
        return {SourceKind::output, server, load, place};
    }
    /// `resource` is as the API has it, such as "pods".
    static SourceId watch(const std::string& resource) { return {SourceKind::watch, {}, "", resource}; }
    static SourceId gateway(const std::string& service) { return {SourceKind::gateway, ObjectRef::service(service)}; }
    /// The process that a Record's `source` names.
    static SourceId recorder(const std::string& name);

    bool is_observer() const { return kind < SourceKind::watch; }
    /// "postgres/orders", "the watch on pods"
    std::string name() const;

    auto operator<=>(const SourceId&) const = default;

private:
    static SourceId in_database(SourceKind kind, const std::string& database) {
        return {kind, ObjectRef::database(database)};
    }
};

}  // namespace peakproof
