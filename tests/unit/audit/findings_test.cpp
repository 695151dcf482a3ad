#include <set>

#include "checks/audit/rules.hpp"
#include "tests/unit/audit/manifests.hpp"

namespace peakproof::test {
namespace {

/// The rule must fire on the first manifests, and not on the second, which differ as little as they can.
struct Case {
    std::string rule;
    std::string broken;
    std::string mended;
};

std::string served(App app) {
    if (app.spec.empty()) app.spec = "replicas: 3";
    return workload(app) + service();
}

std::string probe(Text kind, Text settings = "", Text path = "/up") {
    return kind + "Probe: {httpGet: {path: " + path + ", port: 80}, " + settings + "}, ";
}

std::string disruption_budget(Text spec, Text selector = "matchLabels: {app: api}", Text name = "api") {
    return object("policy/v1", "PodDisruptionBudget", name, "spec: {selector: {" + selector + "}, " + spec + "}");
}

std::vector<Case> budget_cases() {
    const auto pooled = [](Text pool, Text limit = "103") {
        return workload({.metadata = "annotations: {peakproof.dev/max-connections: '" + limit + "'}",
                         .spec = "replicas: 4",
                         .env = variable("SPRING_DATASOURCE_URL", "jdbc:postgresql://pg/x") + pool});
    };
    const auto pool = [](Text size) { return variable("DB_POOL", size); };
    const auto cron_job = [&](Text policy) {
        return object("batch/v1", "CronJob", "api",
                      "spec: {jobTemplate: {spec: {" + pod_template({.env = pool("1")}) + "}}, " + policy + "}");
    };
    const auto bouncer = [&](Text mode) {
        return workload({.name = "pg", .image = "pgbouncer", .env = variable("POOL_MODE", mode)}) + pooled(pool("6"));
    };
    const auto host = [&](Text name) { return workload({.name = name, .env = variable("DB_HOST", name + "-db")}); };
    const auto hidden = workload({.container = "envFrom: [{secretRef: {name: all}}]"});
    return {
        {"over-budget", pooled(pool("21")), pooled(pool("20"))},
        {"over-budget-terminating", pooled(pool("13")), pooled(pool("12"))},
        {"default-pool", pooled("", "203"), pooled(pool("10"), "203")},
        {"default-pool", pooled("", "203"), pooled("")},
        {"guessed-pool", pooled(""), pooled("", "203")},
        {"session-pooler", bouncer("session"), bouncer("transaction")},
        {"overlapping-runs", cron_job(""), cron_job("concurrencyPolicy: Forbid")},
        {"other-database-users", application("gcp: {sqlInstances: [{databases: [{users: [{name: reports}]}]}]}"),
         application("gcp: {sqlInstances: [{databases: [{name: a}]}]}")},
        {"unknown-pool", pooled(pool("${pool}")), pooled(pool("1"))},
        {"unknown-limit", host("a"), pooled("")},
        {"unknown-database", host("a") + host("b") + workload({.env = pool("1")}),
         host("a") + workload({.env = pool("1")})},
        {"unknown-replicas", workload({.spec = "replicas: $REPLICAS"}), workload({})},
        {"unread-environment", hidden, hidden + object("v1", "Secret", "all", "stringData: {A: b}")},
        {"unread-annotation", workload({.metadata = "annotations: {peakproof.dev/pool-size: '9'}"}),
         workload({.metadata = "annotations: {peakproof.dev/pool: '9'}"})},
        {"unread-annotation",
         object("apps/v1", "Deployment", "api",
                "spec: {template: {metadata: {annotations: {peakproof.dev/pool: '9'}}, spec: {containers: [{}]}}}"),
         workload({})},
        {"no-workloads", service(), served({})},
    };
}

std::vector<Case> pod_cases() {
    const auto with = [](Text container) { return served({.container = container}); };
    const auto needs = [](Text seconds) {
        return workload({.metadata = "annotations: {peakproof.dev/startup-seconds: '" + seconds + "'}",
                         .container = probe("liveness")});
    };
    const auto stop = [&](Text command) { return with("lifecycle: {preStop: {exec: {command: [" + command + "]}}}"); };
    const auto redis = [](Text arguments) {
        return workload(
            {.image = "redis:7", .container = "resources: {limits: {memory: 1Gi}}, args: [" + arguments + "]"});
    };
    const auto headless =
        workload({}) + object("v1", "Service", "api", "spec: {clusterIP: None, selector: {app: api}}");
    const auto ignoring = [](Text reason) {
        return workload({.metadata = "annotations: {ignore.peakproof.dev/no-drain: '" + reason + "'}"});
    };
    return {
        {"no-readiness", with(""), with(probe("readiness"))},
        {"no-readiness", with(""), workload({})},
        {"liveness-as-readiness", with(probe("readiness") + probe("liveness")),
         with(probe("readiness") + probe("liveness", "failureThreshold: 9"))},
        {"liveness-as-readiness", with(probe("readiness") + probe("liveness")),
         with(probe("readiness") + probe("liveness", "", "/live"))},
        {"liveness-as-readiness", with(probe("readiness", "periodSeconds: 5") + probe("liveness")),
         with(probe("readiness", "periodSeconds: 5") + probe("liveness", "periodSeconds: 15"))},
        {"liveness-as-readiness",
         with(probe("readiness", "periodSeconds: 30") + probe("liveness", "periodSeconds: 30")),
         with(probe("readiness", "periodSeconds: 31") + probe("liveness", "periodSeconds: 31"))},
        {"no-drain", with(""), served({.spec = "replicas: 2, strategy: {type: Recreate}"})},
        {"liveness-as-readiness",
         with("readinessProbe: {exec: {command: [ask]}}, livenessProbe: {exec: {command: [ask]}}"),
         with("readinessProbe: {exec: {command: [pgrep, a]}}, livenessProbe: {exec: {command: [pgrep, a]}}")},
        {"no-readiness",
         headless + object("networking.k8s.io/v1", "Ingress", "i", "spec: {defaultBackend: {service: {name: api}}}"),
         headless},
        {"killed-before-started", needs("21"), needs("20")},
        {"short-start", with(probe("liveness") + probe("readiness", "initialDelaySeconds: 45")),
         with(probe("liveness") + probe("readiness", "initialDelaySeconds: 45") +
              probe("startup", "failureThreshold: 30"))},
        {"no-drain", with(""), with("lifecycle: {preStop: {sleep: {seconds: 5}}}")},
        {"no-drain", stop("nginx, -s, quit"), stop("sh, -c, 'sleep 5; nginx -s quit'")},
        {"no-time-to-drain", stop("/bin/sleep, 30s"), stop("/bin/sleep, '10'")},
        {"deploy-outage", served({.spec = "replicas: 2, strategy: {type: Recreate}"}), served({.spec = "replicas: 2"})},
        {"redis-memory", redis(""), redis("--maxmemory, 800mb")},
        {"redis-memory", redis("redis-server --maxmemory 1gb"), redis("redis-cli, ping")},
        {"redis-policy", redis("--maxmemory, 800mb"), redis("--maxmemory, 800mb, --maxmemory-policy, allkeys-lru")},
        {"idle-suppression", ignoring(""), ignoring("the server drains by itself")},
    };
}

std::vector<Case> scaling_cases() {
    const std::string cpu = "resources: {requests: {cpu: 500m}}";
    const auto api = workload({.container = cpu});
    const auto to_four = hpa("maxReplicas: 4");
    const auto capped = [&](Text limit) {
        return workload({.container = "resources: {requests: {cpu: 1}, limits: {cpu: " + limit + "}}"});
    };
    const auto vertical = [&](Text mode) {
        return api + to_four +
               object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "api",
                      "spec: {targetRef: {name: api}, updatePolicy: {updateMode: '" + mode + "'}}");
    };
    const auto trigger = [&](Text type, Text settings) {
        return api +
               scaled_object("maxReplicaCount: 8, triggers: [{type: " + type + ", metadata: {" + settings + "}}]");
    };
    const auto topic = [](Text partitions) {
        return object("kafka.strimzi.io/v1beta2", "KafkaTopic", "t",
                      "spec: {topicName: team.orders, partitions: " + partitions + "}");
    };
    const auto on_lag = [](Text more) {
        return application("ingresses: [a], replicas: {max: 8, scalingStrategy: {kafka: {topic: team.orders}, " + more +
                           "}}");
    };
    const auto lag_seconds = [&](Text type) {
        return api + hpa("maxReplicas: 5, metrics: [{type: External, external: {metric: {name: group_max_lag_seconds}, "
                         "target: {type: " +
                         type + ", averageValue: 120}}}]");
    };
    const auto nais_topic =
        object("kafka.nais.io/v1", "Topic", "orders", "spec: {config: {partitions: 3}}", "namespace: team");
    return {
        {"target-not-found",
         api +
             object("keda.sh/v1alpha1", "ScaledObject", "api", "spec: {scaleTargetRef: {kind: deployment, name: api}}"),
         api + to_four},
        {"target-not-found", api + hpa("maxReplicas: 4", "apj"), api + to_four},
        {"cannot-scale", api + hpa("minReplicas: 5, maxReplicas: 4"), api + to_four},
        {"no-request",
         workload({.pod = "initContainers: [{name: proxy, restartPolicy: Always}]", .container = cpu}) + to_four,
         workload({.pod = "initContainers: [{name: migrate}]", .container = cpu}) + to_four},
        {"no-request", workload({}) + to_four, workload({.container = "resources: {limits: {cpu: 1}}"}) + to_four},
        {"cannot-scale", trigger("cpu", "containerName: mian"), trigger("cpu", "containerName: main")},
        {"unreachable-target", capped("1000m") + hpa("maxReplicas: 4, targetCPUUtilizationPercentage: 95"),
         capped("1000m") + to_four},
        {"zero-on-resource", trigger("cpu", ""), trigger("rabbitmq", "")},
        {"two-autoscalers", trigger("kafka", "") + to_four, api + to_four},
        {"replicas-beside-autoscaler", served({}) + to_four, served({.metadata = "uid: live"}) + to_four},
        {"vertical-autoscaler", vertical("Recreate"), vertical("Off")},
        {"stored-key", trigger("rabbitmq", "host: 'amqp://u:hunter2@mq'"), trigger("rabbitmq", "host: 'amqp://mq'")},
        {"stored-key", trigger("redis", "password: hunter2"), trigger("redis", "passwordFromEnv: REDIS_PASSWORD")},
        {"replicas-above-partitions", trigger("kafka", "topic: team.orders") + topic("7"),
         trigger("kafka", "topic: team.orders") + topic("8")},
        {"replicas-above-partitions", on_lag("") + nais_topic, on_lag("")},
        {"unknown-partitions", on_lag(""), on_lag("") + topic("8")},
        {"lag-seconds-averaged", lag_seconds("AverageValue"), lag_seconds("Value")},
        {"lag-without-cpu", on_lag(""), on_lag("cpu: {thresholdPercentage: 70}")},
    };
}

std::vector<Case> disruption_cases() {
    const auto api = served({});
    const auto one_down = disruption_budget("maxUnavailable: 1");
    const std::string spread = "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone}]";
    const auto guarded = workload({.name = "web", .pod = spread}) +
                         disruption_budget("maxUnavailable: 1", "matchLabels: {app: web}", "web");
    return {
        {"pdb-selects-nothing",
         api + disruption_budget("", "matchExpressions: [{key: app, operator: NotIn, values: [api]}]"),
         api + disruption_budget("", "matchExpressions: [{key: app, operator: In, values: [api]}]")},
        {"pdb-blocks-drains", api + disruption_budget("minAvailable: 67%"),
         api + disruption_budget("minAvailable: 66%")},
        {"pdb-blocks-drains", api + disruption_budget("maxUnavailable: 0"),
         api + disruption_budget("maxUnavailable: 1%")},
        {"pdb-overlap", api + one_down + disruption_budget("", "", "all"), api + one_down},
        {"no-pdb", api + guarded, api + guarded + one_down},
        {"no-pdb", api + guarded, api},
        {"one-zone", served({.pod = "nodeSelector: {topology.kubernetes.io/zone: a}"}), api},
        {"no-zone-spread", api + guarded, served({.pod = spread}) + guarded},
        {"no-zone-spread", api + guarded, api},
    };
}

std::vector<Case> unread_cases() {
    const auto api = workload({});
    const auto custom = [&](Text kind, Text spec) {
        return api + object("example.com/v1", kind, "x", "spec: {" + spec + "}");
    };
    const auto release = [&](Text metadata) {
        return api + object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "store", "spec: {}", metadata);
    };
    const auto misspelt = api + object("argoproj.io/v1alpha1", "application", "x", "spec: {}");
    const auto uses_pg = variable("DB_HOST", "pg") + variable("DB_POOL", "1");
    const auto mounting = [](Text name) {
        return workload({.pod = "volumes: [{name: v, secret: {secretName: " + name + "}}]",
                         .container = "volumeMounts: [{name: v}]"});
    };
    const auto hidden = workload({.container = "envFrom: [{secretRef: {name: all}}]"});
    return {
        {"unread-release", misspelt, api},
        {"unread-release", release(""), release("annotations: {ignore.peakproof.dev/unread-release: no database}")},
        {"unread-release", api + object("argoproj.io/v1alpha1", "Application", "x", "spec: {}"), api},
        {"unread-release", api + object("argoproj.io/v1alpha1", "ApplicationSet", "x", "spec: {}"), api},
        {"unread-pods", custom("Widget", "workers: [{replicas: 3}]"), custom("Widget", "colour: red")},
        {"unread-pods", custom("Service", "template: {spec: {containers: [{}]}}"),
         custom("PodPolicy", "containers: [{}]")},
        {"unread-pods", custom("Widget", "resources: {limits: {cpu: 1}}"), custom("Widget", "resources: [pods]")},
        {"unread-pods", api + object("v1", "Pod", "x", "spec: {}"),
         api + object("v1", "ServiceAccount", "x", "spec: {}")},
        {"unread-environment", mounting("app-config"), mounting("app-tls")},
        {"unread-environment",
         hidden + object("v1", "Secret", "all", "data: {}", "annotations: {replicator.example.com/from: a}"),
         hidden + object("v1", "Secret", "all", "data: null")},
        {"unknown-clients", postgres() + api, postgres() + workload({.env = uses_pg})},
        {"unknown-clients", postgres() + api + workload({.name = "backup", .kind = "Job", .env = uses_pg}),
         postgres() + workload({.name = "backup", .kind = "Job", .env = uses_pg})},
        {"unknown-clients", object("acid.zalan.do/v1", "postgresql", "pg", "spec: {}") + api,
         object("acid.zalan.do/v1", "postgresql", "pg", "spec: {}") + workload({.env = uses_pg})},
    };
}

std::vector<Case> client_cases() {
    const auto limited = [](Text one, Text other) {
        const auto client = [](Text name, Text user) {
            return workload({.name = name,
                             .env = variable("DB_HOST", "my") + variable("DB_POOL", "6") +
                                    (user.empty() ? "" : variable("DB_USER", user))});
        };
        return workload({.name = "my", .image = "mariadb", .container = "args: [--max-user-connections=20]"}) +
               client("a", one) + client("b", other);
    };
    const auto url = [](Text text) { return workload({.env = variable("DB_URL", text)}); };
    const auto sidekiq = [](Text pool) {
        return workload({.env = variable("DB_POOL", pool), .container = "command: [sidekiq, -c, '10']"});
    };
    return {
        {"over-user-limit", limited("app", "app"), limited("app", "jobs")},
        {"unknown-user", limited("app", ""), limited("app", "jobs")},
        {"ignored-pool-setting", url("jdbc:postgresql://pg/x?maxPoolSize=5"), url("postgres://pg/x?pool_max_conns=5")},
        {"pool-below-threads", sidekiq("9"), sidekiq("10")},
    };
}

std::vector<Case> wiring_cases() {
    const std::string cpu = "resources: {requests: {cpu: 1}}, ";
    const auto labelled = [](Text name, Text selector, Text container, Text annotations = "",
                             Text kind = "Deployment") {
        return object(kind == "Job" ? "batch/v1" : "apps/v1", kind, name,
                      "spec: {selector: {matchLabels: {" + selector +
                          "}}, template: {metadata: {labels: {app: api, part: " + name + "}, annotations: {" +
                          annotations + "}}, spec: {containers: [{name: main, " + container + "}]}}}");
    };
    const auto to_four = hpa("maxReplicas: 4");
    const auto beside = [&](Text selector, Text container) {
        return labelled("api", selector, cpu) + to_four + labelled("other", "part: other", container);
    };
    const auto injected = [&](Text annotations) { return labelled("api", "app: api", cpu, annotations) + to_four; };
    const auto to_port = [](Text port) {
        return object("v1", "Service", "api",
                      "spec: {selector: {app: api}, ports: [{port: 80, targetPort: " + port + "}]}");
    };
    const std::string web = "ports: [{name: web, containerPort: 8080}], ";
    const auto probing = [&](Text kind, Text port) {
        return workload({.container = web + kind + "Probe: {tcpSocket: {port: " + port + "}}"});
    };
    const auto on_volume = [](Text mode) {
        return served({.pod = "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"}) +
               object("v1", "PersistentVolumeClaim", "data", "spec: {accessModes: [" + mode + "]}");
    };
    const auto api = workload({.container = cpu});
    const auto targeting = [&](Text reference) {
        return api + object("autoscaling/v2", "HorizontalPodAutoscaler", "api",
                            "spec: {maxReplicas: 4, scaleTargetRef: {name: api, " + reference + "}}");
    };
    const auto rolling = [&](Text limits) {
        return served({.spec = "strategy: {rollingUpdate: {" + limits + "}}", .container = cpu}) + to_four;
    };
    const auto keda = [&](Text triggers, Text more = "") {
        return api + scaled_object("triggers: [" + triggers + "], " + more);
    };
    const std::string on_cpu = "{type: cpu, metricType: Utilization, metadata: {value: '60'}}";
    const auto paused = [&](Text annotation) {
        return api + object("keda.sh/v1alpha1", "ScaledObject", "api", "spec: {scaleTargetRef: {name: api}}",
                            "annotations: {autoscaling.keda.sh/" + annotation + "}");
    };
    return {
        {"refused-workload", labelled("api", "app: web", ""), labelled("api", "app: api", "")},
        {"refused-workload", rolling("maxSurge: 0%, maxUnavailable: 0"), rolling("maxSurge: 1%, maxUnavailable: 0")},
        {"deploy-outage", rolling("maxUnavailable: 1"), rolling("maxUnavailable: 25%")},
        {"deploy-outage", rolling("maxSurge: 0"), rolling("")},
        {"selector-overlap", beside("app: api", cpu), beside("part: api", cpu)},
        {"no-request", beside("app: api", ""), beside("app: api", cpu)},
        {"two-autoscalers", beside("app: api", cpu) + hpa("maxReplicas: 4", "other"),
         beside("part: api", cpu) + hpa("maxReplicas: 4", "other")},
        {"no-request", injected("dapr.io/enabled: 'true'"),
         injected("dapr.io/enabled: 'true', dapr.io/sidecar-cpu-request: 100m")},
        {"injected-sidecar", injected("linkerd.io/inject: enabled"), injected("linkerd.io/inject: disabled")},
        {"no-such-port", workload({.container = web}) + to_port("http"), workload({.container = web}) + to_port("web")},
        {"empty-service", workload({}) + object("v1", "Service", "api", "spec: {selector: {app: aip}}"),
         workload({}) + object("v1", "Service", "api", "spec: {selector: {app: api}}")},
        {"stray-endpoints", labelled("api", "", web) + labelled("migrate", "", "", "", "Job") + to_port("8080"),
         labelled("api", "", web) + labelled("migrate", "", "", "", "Job") + to_port("web")},
        {"probe-port", probing("readiness", "admin"), probing("readiness", "web")},
        {"probe-port", probing("startup", "admin"), probing("startup", "9000")},
        {"idle-liveness", probing("liveness", "admin"), probing("liveness", "web")},
        {"single-node-volume", on_volume("ReadWriteOnce"), on_volume("ReadWriteMany")},
        {"cannot-scale", targeting("kind: StatefulSet"), targeting("kind: Deployment")},
        {"cannot-scale", targeting("kind: Deployment, apiVersion: v1"),
         targeting("kind: Deployment, apiVersion: apps/v1beta2")},
        {"cannot-scale", workload({.spec = "replicas: 0", .container = cpu}) + to_four, api + to_four},
        {"cannot-scale", paused("paused-scale-out: 'true'"), paused("paused-scale-in: 'true'")},
        {"keda-rejects", keda("{type: cpu, metadata: {type: Utilization, value: '60'}}"), keda(on_cpu)},
        {"keda-rejects", keda("{type: memory, metadata: {value: '60'}}"), keda(on_cpu)},
        {"keda-rejects", keda("{type: redis, metricType: Utilization}"), keda("{type: redis}")},
        {"keda-rejects", keda("{type: redis, name: a}, {type: redis, name: a}"),
         keda("{type: redis, name: a}, {type: redis, name: b}")},
        {"keda-rejects", keda(on_cpu, "fallback: {replicas: 3}"), keda("{type: redis}", "fallback: {replicas: 3}")},
        {"keda-rejects", keda("{type: redis}", "idleReplicaCount: 0"),
         keda("{type: redis}", "idleReplicaCount: 0, minReplicaCount: 1")},
        {"keda-rejects", keda(""), keda(on_cpu)},
    };
}

std::string drift(Text left, Text right) {
    std::string lines;
    for (const auto& one : audit::drift_between(objects_in(left), objects_in(right))) {
        lines += std::string(name_of(one.category)) + " " + one.setting + ": " + one.left + " | " + one.right +
                 (one.one_sided ? " !!" : "") + (one.unknown ? " ?" : "") + "\n";
    }
    return lines;
}

Decision drift_verdict(const App& left, const App& right) {
    return audit::verdict_on(audit::drift_between(objects_in(workload(left)), objects_in(workload(right))));
}

}  // namespace

TEST_CASE("every rule fires on its flaw, and not once that is mended") {
    std::set<std::string> covered;
    for (const auto& cases : {budget_cases(), pod_cases(), scaling_cases(), disruption_cases(), unread_cases(),
                              client_cases(), wiring_cases()}) {
        for (const auto& [rule, broken, mended] : cases) {
            INFO(rule << "\n" << broken);
            const auto report = audit_of(broken);
            CHECK(finds(report, rule));
            CHECK(!finds(audit_of(mended), rule));
            for (const auto& finding : report.findings) CHECK(finding.where.line > 0);
            CHECK_THAT(as_text(report), !ContainsSubstring("hunter2"));
            covered.insert(rule);
        }
    }
    const audit::Options with_limit{.every_database = {.max_connections = 100}};
    if (finds(audit_of(workload({}), with_limit), "no-clients")) covered.insert("no-clients");
    CHECK(!finds(audit_of(workload({.env = variable("DB_POOL", "1")}), with_limit), "no-clients"));
    if (finds(audit_of(workload({}), {.unread_files = {"api.jsonnet"}}), "unread-files"))
        covered.insert("unread-files");
    CHECK(covered.size() == audit::all_rules().size());
}

TEST_CASE("an annotation with a reason suppresses advice, but neither arithmetic nor a question") {
    const auto report = audit_of(served({.metadata = "annotations: {ignore.peakproof.dev/no-drain: it drains itself, "
                                                     "ignore.peakproof.dev/unknown-limit: no matter}",
                                         .env = variable("DB_POOL", "1")}));
    CHECK(!finds(report, "no-drain"));
    CHECK(finds(report, "idle-suppression"));
    CHECK(report.verdict == Decision::inconclusive);
    const auto results = array_at(as_sarif(report), "/runs/0/results");
    CHECK(text_at(results.back(), "/suppressions/0/justification") == "it drains itself");
    CHECK(text_at(results.back(), "/locations/0/physicalLocation/artifactLocation/uri") == "app.yaml");
}

TEST_CASE("a finding is said once, for all the workloads that it concerns") {
    std::string objects;
    for (const std::string name : {"a", "b", "c"}) objects += workload({.name = name}) + service(name);
    objects += workload({.name = "d", .metadata = "annotations: {ignore.peakproof.dev/no-readiness: static files}"}) +
               service("d");
    const auto report = audit_of(objects + object("v1", "ServiceAccount", "a", "spec: {}"));
    REQUIRE(report.findings.size() == 1);
    CHECK_THAT(report.findings[0].message, ContainsSubstring("a, b and c,"));
    CHECK(text_at(as_json(report), "/findings/0/others/1/workload") == "c");
    CHECK(array_at(as_sarif(report), "/runs/0/results/0/relatedLocations").size() == 2);
    CHECK(report.suppressed.at(0).workload == "d");
    CHECK_THAT(as_text(report), ContainsSubstring("Passed over: 1 ServiceAccount."));
}

TEST_CASE("a question offers only what would answer it") {
    const auto fix = [](Text env) {
        return audit_of(workload({.env = variable("DB_HOST", "pg") + env})).findings.at(0).fix;
    };
    CHECK_THAT(fix(""), ContainsSubstring("--library api="));
    CHECK_THAT(fix(variable("DB_POOL", "${pool}")),
               ContainsSubstring("--pool api=") && !ContainsSubstring("--library"));
}

TEST_CASE("a reason answers for an autoscaler whose target is elsewhere") {
    const auto scaler = object("keda.sh/v1alpha1", "ScaledObject", "web", "spec: {scaleTargetRef: {name: web}}",
                               "annotations: {ignore.peakproof.dev/target-not-found: another team's chart}");
    CHECK(audit_of(workload({}) + scaler).verdict == Decision::go);
}

TEST_CASE("drift sees every setting that decides how much a workload can take") {
    const auto queue = [](Text settings) {
        return workload({}) + scaled_object("triggers: [{type: redis, metadata: {" + settings + "}}]");
    };
    CHECK(drift(queue("address: a, listLength: '5'"), queue("address: b, listLength: '500'")) ==
          "scaling target for redis: listLength: 5 | 500\n");
    const auto pooler = [](Text parameters) {
        return object("postgresql.cnpg.io/v1", "Pooler", "p", "spec: {pgbouncer: {parameters: {" + parameters + "}}}");
    };
    CHECK(drift(pooler("max_client_conn: '900'"), pooler("")) == "pools clients accepted: 900 | 100 (default) !!\n");
    CHECK(drift_verdict({.container = probe("readiness")}, {.container = probe("readiness", "successThreshold: 6")}) ==
          Decision::no_go);

    CHECK(drift(with_file({}, "app.toml", "a"), with_file({}, "app.toml", "b")) ==
          "other file app.toml: (hidden) | (hidden)\n");
    const App unread{.container = "envFrom: [{configMapRef: {name: tuning}}]"};
    CHECK(drift_verdict({}, unread) == Decision::inconclusive);
    CHECK(drift_verdict(unread, unread) == Decision::inconclusive);
    CHECK_THROWS_WITH(drift(service(), service()), ContainsSubstring("nothing to compare"));
}

TEST_CASE("drift compares what is in effect, not what is written") {
    const auto spelled_out =
        workload({.name = "api-staging",
                  .spec = "replicas: 1, strategy: {rollingUpdate: {maxSurge: 25%}}",
                  .pod = "terminationGracePeriodSeconds: 30",
                  .env = variable("DB_POOL", "5"),
                  .container = probe("readiness", "periodSeconds: 10") + "resources: {requests: {cpu: 1000m}}"});
    const auto by_default = workload(
        {.name = "api-prod",
         .container = "ports: [{name: web, containerPort: 80}], resources: {requests: {cpu: 1}}, "
                      "readinessProbe: {httpGet: {path: /up, port: web}}, envFrom: [{configMapRef: {name: c}}]"});
    CHECK(drift(spelled_out, by_default + object("v1", "ConfigMap", "c", "data: {DB_POOL: 5}")).empty());

    const auto url = variable("CONN", "Host=pg;Database=x");
    CHECK(drift(workload({.env = url + variable("DB_POOL", "5")}), workload({.env = url})) ==
          "pools env DB_POOL: 5 | not set !!\npools pool size: 5 | 100 (default) !!\n");
    CHECK(
        drift(workload({.container = probe("readiness")}), workload({.container = probe("readiness", "", "/ping")})) ==
        "probes readiness: GET /up on port 80 | GET /ping on port 80\n");
    CHECK(drift(workload({}) + hpa("maxReplicas: 4"), workload({}) + hpa("maxReplicas: 24")) ==
          "scaling max replicas: 4 | 24\n");
    CHECK(drift(workload({}), workload({}) + workload({.name = "batch", .env = url})) ==
          "pools workload: absent | Deployment\n");

    CHECK(drift_verdict({.env = variable("LEVEL", "debug")}, {.env = variable("LEVEL", "info")}) == Decision::go);
    CHECK(drift_verdict({.env = variable("LEVEL", "debug")}, {}) == Decision::no_go);
    CHECK(drift_verdict({.spec = "replicas: $N"}, {.spec = "replicas: $N"}) == Decision::inconclusive);
    CHECK(drift_verdict({.name = "one"}, {.name = "other"}) == Decision::inconclusive);
}

TEST_CASE("no output holds a secret") {
    const auto environment = [](Text secret) {
        return workload({.env = variable("DB_URL", "postgres://u:" + secret + "/?@pg/x") +
                                variable("API_TOKEN", secret) +
                                variable("OTHER_DB_URL", "postgres://pg2/x?password=" + secret) +
                                variable("NOTIFY", "https://chat.example.com/" + secret) + variable("COPY", "$(A)") +
                                variable("CONN", "Host=pg;Database=y;Password=" + secret) +
                                variable("OPAQUE", "X9" + secret),
                         .container = "args: [--login, " + secret + "], envFrom: [{secretRef: {name: s}}], " +
                                      "livenessProbe: {exec: {command: [check, " + secret + "]}}, " +
                                      probe("readiness", "", "'/up?key=" + secret + "'") +
                                      "lifecycle: {preStop: {exec: {command: [leave, " + secret + "]}}}"}) +
               object("v1", "Secret", "s", "stringData: {A: " + secret + ", READ_DB_HOST: " + secret + ".example.com}");
    };
    const auto report = audit_of(environment("hunter"));
    const auto differences = audit::drift_between(objects_in(environment("hunter")), objects_in(environment("hunted")));
    CHECK(report.budgets.size() == 3);
    CHECK(differences.size() == 10);
    for (const auto& output : {as_text(report), pretty(as_json(report)), pretty(as_sarif(report)), as_text(differences),
                               pretty(as_json(differences))})
        CHECK_THAT(output, !ContainsSubstring("hunte"));
}

}  // namespace peakproof::test
