#include <ranges>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/ranges.h>

#include "manifests/hooks.hpp"
#include "manifests/install_plan.hpp"
#include "model/scenario/objects.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string with_pods(const std::string& kind, const std::string& name, const std::string& annotations = "",
                      const std::string& container = "") {
    return fmt::format(
        "---\n{{kind: {}, metadata: {{name: {}, annotations: {{{}}}}}, "
        "spec: {{template: {{metadata: {{labels: {{app: {}}}}}, spec: {{containers: [{{name: main, {}}}]}}}}}}}}\n",
        kind, name, annotations, name, container);
}

std::string setting(const std::string& kind, const std::string& name, const std::string& annotations = "") {
    return fmt::format("---\n{{kind: {}, metadata: {{name: {}, annotations: {{{}}}}}}}\n", kind, name, annotations);
}

/// Steps in order. "!" follows one that is awaited, and "~" one that is awaited for a while.
std::string plan_of(const std::string& manifests) {
    auto objects = yaml::parse(manifests, "plan");
    drop_uninstalled(objects);
    std::vector<std::string> steps;
    for (const auto& step : plan_install(objects, {})) {
        const auto name = [](const yaml::Node* object) { return (*object)["metadata"]["name"].text; };
        steps.push_back(fmt::format("[{}]{}", fmt::join(std::views::transform(step.objects, name), " "),
                                    std::array{"", "~", "!"}.at(static_cast<std::size_t>(step.wait))));
    }
    return fmt::to_string(fmt::join(steps, " "));
}

}  // namespace

TEST_CASE("a hook that a first install does not run is left out") {
    const std::string annotations =
        GENERATE("helm.sh/hook: post-delete", "helm.sh/hook: pre-delete", "helm.sh/hook: 'pre-upgrade,post-upgrade'",
                 "helm.sh/hook: 'pre-rollback, post-rollback'", "helm.sh/hook: test", "helm.sh/hook: test-success",
                 "helm.sh/hook: crd-install", "helm.sh/hook: pre-instal", "helm.sh/hook: ''",
                 "argocd.argoproj.io/hook: PostDelete", "argocd.argoproj.io/hook: PreDelete",
                 "argocd.argoproj.io/hook: SyncFail", "argocd.argoproj.io/hook: Skip",
                 "helm.sh/hook: pre-install, argocd.argoproj.io/hook: PostDelete",
                 "helm.sh/hook: post-delete, argocd.argoproj.io/hook: Sync");
    auto objects = yaml::parse(
        with_pods("Job", "drop", annotations) + setting("Secret", "old", annotations) + with_pods("Deployment", "api"),
        "plan");
    CHECK_THAT(drop_uninstalled(objects), ContainsSubstring("the Job drop") && ContainsSubstring("the Secret old"));
    REQUIRE(objects.size() == 1);
    CHECK(kind_and_name(objects[0]) == "Deployment/api");
}

TEST_CASE("servers come first, then Helm's hooks one at a time by weight and name, around the release") {
    CHECK(plan_of(with_pods("Deployment", "api") + with_pods("Job", "smoke", "helm.sh/hook: post-install") +
                  with_pods("Job", "b", "helm.sh/hook: 'Pre-Upgrade, PRE-INSTALL', helm.sh/hook-weight: '10'") +
                  with_pods("Job", "a", "helm.sh/hook: pre-install, helm.sh/hook-weight: '10'") +
                  with_pods("Job", "nine", "helm.sh/hook: pre-install, helm.sh/hook-weight: '9'") +
                  setting("ServiceAccount", "account", "helm.sh/hook: pre-install, helm.sh/hook-weight: '-5'") +
                  setting("ConfigMap", "config") + setting("Namespace", "shop") +
                  setting("CustomResourceDefinition", "widgets") +
                  with_pods("StatefulSet", "db", "", "ports: [{containerPort: 5432}]")) ==
          "[widgets config] [db]~ [account]! [nine]! [a]! [b]! [api]~ [smoke]");
}

TEST_CASE("Argo CD's hooks and waves are awaited in turn") {
    const auto wave = [](int number) { return fmt::format("argocd.argoproj.io/sync-wave: '{}'", number); };
    CHECK(plan_of(with_pods("Job", "smoke", "argocd.argoproj.io/hook: PostSync") +
                  with_pods("Deployment", "front", wave(1)) + with_pods("Deployment", "api") +
                  with_pods("Job", "warm", "argocd.argoproj.io/hook: Sync") + with_pods("Job", "tables", wave(-1)) +
                  with_pods("Job", "x", "argocd.argoproj.io/hook: PreSync") +
                  with_pods("Job", "y", "argocd.argoproj.io/hook: PreSync")) ==
          "[] [x y]! [tables]! [api warm]! [front]! [smoke]");
}

TEST_CASE("a hook for both ends runs twice, and the release's object follows a hook of its name") {
    CHECK(plan_of(with_pods("Job", "both", "helm.sh/hook: 'pre-install,post-install'") + setting("Secret", "login") +
                  setting("Secret", "login", "helm.sh/hook: pre-install")) == "[] [login]! [both]! [login]~ [both]");
}

TEST_CASE("a server is known by its Service too, and stays with the release if a hook must make its Secret") {
    const std::string service =
        "---\n{kind: Service, metadata: {name: door}, spec: {selector: {app: db}, ports: [{port: 6379}]}}\n";
    const auto database = with_pods("Deployment", "db", "", "envFrom: [{secretRef: {name: login}}]");
    const auto rest = service + with_pods("Deployment", "api");
    CHECK(plan_of(database + rest + setting("Secret", "login")) == "[door login] [db]~ [api]");
    CHECK(plan_of(database + rest) == "[door] [db api]");
}

TEST_CASE("the load waits for hooks and migrations, and the scenario has the last word") {
    const auto role = [](const std::string& text, const Scenario& scenario = {}) {
        return role_of(yaml::parse(text, "job").at(0), scenario);
    };
    CHECK(role(with_pods("Job", "chore", "helm.sh/hook: post-install")) == JobRole::finishes);
    CHECK(role(with_pods("Job", "shop-db-migrations")) == JobRole::finishes);
    CHECK(role(with_pods("Job", "chore", "", "command: [alembic, upgrade, head]")) == JobRole::finishes);
    CHECK(role(with_pods("Job", "feeder")) == std::nullopt);
    CHECK(role(with_pods("Job", "feeder"), {.jobs = {{"feeder", JobRole::finishes}}}) == JobRole::finishes);
    CHECK(role(with_pods("Job", "migrator"), {.jobs = {{"migrator", JobRole::keeps_running}}}) ==
          JobRole::keeps_running);
    CHECK(role("{kind: Job, metadata: {name: migrate}, spec: {suspend: true}}") == JobRole::keeps_running);
}
