#include "manifests/host_scanner.hpp"
#include "tests/unit/init/drafted.hpp"

namespace peakproof::test {

TEST_CASE("what scales behind the front door gets a load, unless the front door's would reach it") {
    const std::string probed = "readinessProbe: {httpGet: {path: /up, port: 80}}";
    const auto draft = [&](Text metadata) {
        return Drafted(served({.name = "web",
                               .metadata = metadata,
                               .env = variable("API_URL", "http://api"),
                               .container = probed}) +
                       served({.container = probed}) + hpa("maxReplicas: 4"))
            .text;
    };
    CHECK_THAT(draft(""), ContainsSubstring("name: web-peak") && ContainsSubstring("http://api/up") &&
                              ContainsSubstring("scales_out: {workload: api"));
    CHECK_THAT(draft("annotations: {peakproof.dev/load-path: /cart}"), !ContainsSubstring("http://api/up"));
}

TEST_CASE("a management port is not loaded in place of the one that users call") {
    const Drafted draft(
        workload({.container = "readinessProbe: {httpGet: {path: /ready, port: 9000}}"}) +
        object("v1", "Service", "api",
               "spec: {selector: {app: api}, ports: [{name: http-management, port: 9000}, {name: http, port: 80}]}"));
    CHECK_THAT(draft.text, ContainsSubstring(R"(url: "http://api/")") && ContainsSubstring("403, 404]"));
}

TEST_CASE("a worker with no port is not sent requests, and its missing broker is named") {
    const auto worker = workload({.container = "args: ['amqp://user:marked@mq:5672']"}) +
                        scaled_object("maxReplicaCount: 3, triggers: [{type: rabbitmq, metadata: {queueName: a}}]");
    CHECK_THAT(first_scenario(objects_in(worker), {.deploy = {{"app.yaml"}}}),
               ContainsSubstring("api serves no HTTP, and scales on rabbitmq") && !ContainsSubstring("http://api") &&
                   ContainsSubstring("needs the server at mq") && !ContainsSubstring("marked"));
    CHECK_THAT(first_scenario(objects_in(worker + service("mq")), {.deploy = {{"app.yaml"}}}),
               !ContainsSubstring("needs the server"));
}

TEST_CASE("calls and docstrings name no host") {
    CHECK(manifest::hosts_in_file("a.py", R"py("""See
https://docs.example.com/a
"""
def load():
    """From https://answers.example.com/1"""
    host = os.getenv("HOST")
    text = (
        """https://api.example.com"""
    )
)py") == std::vector<std::string>{"api.example.com"});
}

TEST_CASE("under one host, the first load goes where the routes send the requests") {
    std::string manifests;
    std::string paths;
    for (const auto& [name, path] : Values{{"admin", "/admin"}, {"api", "/api"}, {"live", "/ws"}, {"web", "/"}}) {
        manifests += served({.name = name});
        paths += fmt::format("{{path: {}, pathType: Prefix, backend: {{service: {{name: {}}}}}}}, ", path, name);
    }
    manifests += object("networking.k8s.io/v1", "Ingress", "i",
                        "spec: {rules: [{host: a.example.com, http: {paths: [" + paths + "]}}]}");
    const auto draft = [&](std::optional<traffic::Draft> traffic) {
        return Drafted(manifests, {.deploy = {{"app.yaml"}}, .traffic = std::move(traffic)}).text;
    };
    const auto mix =
        json::parse(R"({"mix": [{"weight": 9, "path": "/api/a"}, {"weight": 1, "path": "/b"}]})").as_object();
    CHECK_THAT(draft({}), ContainsSubstring("name: web-peak") && !ContainsSubstring("http://live"));
    CHECK_THAT(draft(traffic::Draft{.http = mix}), ContainsSubstring("name: api-peak"));
    CHECK_THAT(draft(traffic::Draft{.http = mix, .host = "shop-admin-80"}), ContainsSubstring("name: admin-peak"));
}

TEST_CASE("Flux is neither deployed nor loaded, though its definitions are among the manifests") {
    const Drafted draft(
        served({.name = "source-controller",
                .metadata = "namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}"}) +
        served({.metadata = "namespace: shop"}) +
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pushes",
               "spec: {group: image.toolkit.fluxcd.io}") +
        object("image.toolkit.fluxcd.io/v1", "ImageUpdateAutomation", "push", "spec: {}", "namespace: shop"));
    std::vector<std::string> names;
    names.reserve(draft.loaded.manifests.size());
    for (const auto& one : draft.loaded.manifests) names.push_back(one["metadata"]["name"].text);
    std::ranges::sort(names);
    CHECK(names == std::vector<std::string>{"api", "api", "pushes"});
}

TEST_CASE("TLS is switched off among a connection's options") {
    const Drafted draft(
        api_with({{"DATABASE_HOST", "db.example.com"}, {"DATABASE_ARGS", "connection_limit=15&sslmode=require"}}));
    CHECK(draft.environment().at("DATABASE_ARGS") == "connection_limit=15&sslmode=disable");
}

}  // namespace peakproof::test
