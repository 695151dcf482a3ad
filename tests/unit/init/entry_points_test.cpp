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

}  // namespace peakproof::test
