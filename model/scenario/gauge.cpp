#include "model/scenario/gauge.hpp"

#include <boost/url/parse.hpp>

#include "model/scenario/scenario.hpp"

namespace peakproof {

namespace {

void demand_prometheus_url(Fields& fields, const std::string& url) {
    fields.demand(url.empty() || (url.starts_with("http") && boost::urls::parse_uri(url)), "prometheus",
                  "expected a URL such as http://prometheus:9090");
}

}  // namespace

void UsageSource::describe(Fields& fields) {
    fields.optional("kubelet", kubelet, "Ask each node's kubelet. It needs deploy/kubelet-role.yaml.");
    fields.optional("prometheus", prometheus, "The URL of a server that has cAdvisor's container_* series.");
    fields.demand(!kubelet || prometheus.empty(), "", "give one of `kubelet` and `prometheus`");
    demand_prometheus_url(fields, prometheus);
}

void Gauge::describe(Fields& fields) {
    fields.optional("sql", sql, "A query that gives one number.");
    fields.optional("database", database, "Where `sql` runs.", "database");
    fields.optional("redis_list", redis_list, "The key of a list, for its length.");
    fields.optional("redis", redis, "Where `redis_list` is.", "redis");
    fields.optional("time_at", time_at,
                    "With `redis_list`, the oldest item's age instead: a JSON Pointer to its Unix time.");
    fields.optional("promql", promql, "An expression that gives one series.");
    fields.optional("prometheus", prometheus, "The URL of the server for `promql`.");
    fields.demand(std::ranges::count(std::array{sql.empty(), redis_list.empty(), promql.empty()}, false) == 1, "",
                  "give one of `sql`, `redis_list` and `promql`");
    fields.demand(sql.empty() == database.empty(), "database", "`sql` and `database` go together");
    fields.demand(redis_list.empty() == redis.empty(), "redis", "`redis_list` and `redis` go together");
    fields.demand(promql.empty() == prometheus.empty(), "prometheus", "`promql` and `prometheus` go together");
    fields.demand(time_at.empty() || (time_at.starts_with('/') && !redis_list.empty()), "time_at",
                  "goes with `redis_list`, and is a pointer such as /enqueued_at");
    demand_prometheus_url(fields, prometheus);
}

void Gauge::declare(const Scenario& scenario, Needs& needs) const {
    needs.gauges[observer()] = source(scenario);
}

SourceId Gauge::observer() const {
    if (!sql.empty()) return SourceId::gauge(ObjectRef::database(database), sql);
    if (promql.empty()) return SourceId::gauge(ObjectRef::redis(redis), redis_list + time_at);
    return SourceId::gauge(ObjectRef::prometheus(boost::urls::parse_uri(prometheus)->host()), promql);
}

GaugeSource Gauge::source(const Scenario& scenario) const {
    if (!sql.empty()) return {GaugeKind::sql, scenario.databases.at(database).url, sql};
    if (!promql.empty()) return {GaugeKind::promql, prometheus, promql};
    return {time_at.empty() ? GaugeKind::redis_length : GaugeKind::redis_age, scenario.redis.at(redis).url, redis_list,
            time_at};
}

}  // namespace peakproof
