#include "harness/patch/secret_lines.hpp"

#include <algorithm>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

using namespace peakproof;
using namespace peakproof::patch;

TEST_CASE("the line of a password is kept out of a patch, however it is written") {
    const std::string text = GENERATE(
        "command: serve --db-password hunter --workers 4\n", "args:\n- --db-password\n- hunter\n",
        "args: [--db-password, hunter]\n", "script: |\n  serve \\\n    --db-password \\\n    hunter\n",
        "config: |\n  {\"pool\": 4, \"password\": \"hunter\"}\n", "DSN: shop:hunter@tcp(db:3306)/shop\n",
        "config: |\n  <db>\n    <password>hunter</password>\n  </db>\n", "password:\n  value: hunter\n",
        "apiKeys:\n- hunter\n", "password: >-\n  hunter\n", "app.yaml: |\n  password: >-\n    hunter\n  pool: 4\n",
        "password: $hunter\n", "db.password=hunter\n", "stripe:\n  key: hunter\n");
    INFO(text);
    CHECK(std::ranges::any_of(secret_lines_in(text, {}),
                              [](const std::string& line) { return line.contains("hunter"); }));
}

TEST_CASE("a line that only sounds secret may be edited and shown") {
    const std::string text =
        GENERATE("topologyKey: topology.kubernetes.io/zone\n", "matchLabelKeys: [pod-template-hash]\n",
                 "- key: app\n  operator: Exists\n", "secretKeyRef:\n  name: db\n  key: url\n",
                 "AUTH_DB_POOL_SIZE: \"20\"\n", "auth:\n  probe:\n    path: /healthz\n", "password: ${PASSWORD}\n",
                 "password: $PASSWORD\n", "command: serve --no-auth --workers 4\n", "{token_cache: 20, pool: 4}\n");
    INFO(text);
    CHECK(secret_lines_in(text, {}).empty());
}
