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
        {"default-pool", pooled(""), pooled(pool("10"))},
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
    return {
        {"pdb-selects-nothing",
         api + disruption_budget("", "matchExpressions: [{key: app, operator: NotIn, values: [api]}]"),
         api + disruption_budget("", "matchExpressions: [{key: app, operator: In, values: [api]}]")},
        {"pdb-blocks-drains", api + disruption_budget("minAvailable: 67%"),
         api + disruption_budget("minAvailable: 66%")},
        {"pdb-blocks-drains", api + disruption_budget("maxUnavailable: 0"),
         api + disruption_budget("maxUnavailable: 1%")},
        {"pdb-overlap", api + one_down + disruption_budget("", "", "all"), api + one_down},
        {"no-pdb", api, api + one_down},
        {"one-zone", served({.pod = "nodeSelector: {topology.kubernetes.io/zone: a}"}), api},
        {"no-zone-spread", api,
         served({.pod = "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone}]"})},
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
    for (const auto& cases : {budget_cases(), pod_cases(), scaling_cases(), disruption_cases()}) {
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

    const auto with_file = [](Text text) {
        return workload(
                   {.pod = "volumes: [{name: c, configMap: {name: c}}]", .container = "volumeMounts: [{name: c}]"}) +
               object("v1", "ConfigMap", "c", "data: {app.toml: " + text + "}");
    };
    CHECK(drift(with_file("a"), with_file("b")) == "other file app.toml: (hidden) | (hidden)\n");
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
