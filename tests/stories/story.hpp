#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "checks/verdict.hpp"

namespace peakproof {

/// A handwritten history. Left alone, it is a clean run: the HTTP load "shoppers" reaches the Service "web" for
/// `length`, and every observer watches throughout. Its times count from the start of the load.
class Story {
public:
    static constexpr Duration origin = 30s;

    struct Second {
        std::int64_t requests = 100;
        std::int64_t failed = 0;
        std::string error = "status_500";
        Duration latency = 10ms;
        Duration lateness = 1ms;
    };

    struct Life {
        Duration started = -10s;
        std::optional<Duration> ready = started + 1s;
        std::optional<Duration> terminating, gone;
        std::int64_t pool = 0;
        std::string workload = "web";
        std::string ip;
    };

    /// `more` holds further top-level keys of the scenario, and may replace `load`.
    explicit Story(const std::string& checks, const std::string& more = "", Duration length = 60s);

    template <class T>
    void add(Duration at, T event) {
        history.add(origin + at, std::move(event));
    }

    void during(Span span, const Second& second);
    void saturate(Span span);
    void fault(const std::string& name, Span span);
    void workload(Duration at, std::int64_t desired, bool rolling = false, const std::string& name = "web");
    void autoscaler(Duration at, std::int64_t min, std::int64_t max, std::int64_t desired, double cpu = 80);
    /// Returns its name. It holds its pool from when it starts until it is gone.
    std::string pod(Life life);
    /// Answers 4 requests a second through `span`, and fails those in `failing`.
    void answers(const std::string& pod, Span span, std::optional<Span> failing = {}, bool sampled = false);
    /// The pod's container "main", with limits of 200m and 128 MiB, read each second of `span`. Its id is the pod's
    /// name.
    void container(const std::string& pod, Span span,
                   const std::function<void(Duration, ContainerUsage::Reading&)>& change = {});
    void limit(Duration at, std::int64_t max_connections, std::optional<std::int64_t> database_limit = {});
    /// The Kafka load "orders" sends 100 a second from 0:10 to 0:20; the group commits `rate` a second.
    /// With `steady`, it then sends 10 a second to the end of the load, which are committed at once.
    void consume(std::int64_t rate, std::int64_t completed_percent = 100, bool steady = false);
    /// A figure on the database "orders" has a value for each second of the load, and is watched throughout.
    void gauge(const std::string& query, const std::function<double(double second)>& value);
    /// So many calls and new connections cross a gateway in each second.
    void calls(Span span, std::int64_t requests, std::int64_t connections = 0, const std::string& service = "model");
    /// By the name that reports give it.
    SourceId source(const std::string& name) const;

    /// Writes what is left of the history, so call it once.
    void finish();
    /// Finishes it too.
    Verdict judge();
    /// The result of the scenario's only check.
    CheckResult check();
    Run run() const { return {scenario, history}; }

    Scenario scenario;
    History history;
    std::map<Duration, Second> shoppers;
    std::map<std::string, Span> watched;  ///< By the observer's name.
    std::optional<RunEnded> ending = RunEnded{};

private:
    Duration length_;
    int pods_ = 0;
};

inline const std::string kafka_keys = R"(
kafka: {brokers: "kafka:9092"}
load:
  shoppers: {http: {url: "http://web/", pod_header: X-Pod}, rate: [{hold: 100/s, for: 60s}]}
  orders: {kafka: {topic: orders}, bursts: [{at: 10s, messages: 1000, over: 10s}]}
)";

/// 10 to 24 pods, a rollout at the peak, then a lower limit: as a run of scenarios/month-end goes.
Story month_end(std::int64_t pool, bool readiness_lies);

/// The real checks, and faults that do nothing.
Catalogue story_catalogue();

}  // namespace peakproof
