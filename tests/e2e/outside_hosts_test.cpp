#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/e2e/running_shop.hpp"

using namespace peakproof;
using namespace peakproof::e2e;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("on the user's cluster, a migration that names an outside host is not deployed", "[attached]") {
    auto& shop = RunningShop::shared();
    shop.kubectl({"create", "configmap", "orders", "--from-literal=DATABASE_URL=postgres://a:MARKED@db.production/x"});
    shop.kubectl({"create", "secret", "generic", "orders"});
    const boost::scope::scope_exit remove([&] { shop.kubectl({"delete", "configmap,secret", "orders"}); });
    const auto before = shop.settled_snapshot();
    const TemporaryDirectory folder;
    write_file(folder.path() / "orders.yaml", R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: orders}
spec:
  selector: {matchLabels: {app: orders}}
  template:
    metadata: {labels: {app: orders}}
    spec:
      initContainers:
        - {name: migrate, image: none, envFrom: [{configMapRef: {name: orders}}, {secretRef: {name: orders}}]}
      containers: [{name: api, image: none, args: ["http://model-gateway.shop.svc"]}]
)");
    write_file(folder.path() / "scenario.yaml", R"(name: migration
params: {allowed: other.production}
deploy: orders.yaml
allow_hosts: ["${allowed}"]
load: {models: {http: {url: "http://model-gateway/suggest"}, rate: [{hold: 1/s, for: 10s}]}}
checks: [{http_slo: {load: models, p99: 4s}}]
)");
    const auto with = [&](Words flags) {
        flags.insert(flags.begin(),
                     {folder.path(), "--context", "staging", "--namespace", "shop", "--image", shop.own_image()});
        return flags;
    };
    for (const auto& flags : {Words(), Words{"--dry-run"}}) {
        Rehearsal run(with(flags));
        run.expect_exit(3);
        CHECK_THAT(
            run.output(),
            ContainsSubstring("init container migrate: DATABASE_URL (from ConfigMap orders) names db.production") &&
                !ContainsSubstring("MARKED") && !ContainsSubstring("container api"));
    }
    Rehearsal unread(with({"--dry-run", "--set", "allowed=db.production"}));
    unread.expect_exit(3);
    CHECK_THAT(unread.output(), ContainsSubstring("--trust Secret/orders"));
    Rehearsal(with({"--dry-run", "--set", "allowed=db.production", "--trust", "Secret/orders"})).expect_exit(0);
    CHECK(shop.snapshot() == before);
}
