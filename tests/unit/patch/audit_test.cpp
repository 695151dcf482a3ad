#include "checks/audit/audit.hpp"

#include "checks/audit/formats.hpp"
#include "harness/patch/audit_patch.hpp"
#include "manifests/manifest_files.hpp"
#include "tests/unit/patch/repository.hpp"

using namespace peakproof;
using namespace peakproof::patch;
using namespace peakproof::patch::test;

namespace {

struct Audited {
    Audited(const Deployable& source, std::int64_t limit) {
        options.every_database.max_connections = limit;
        report = audit::audit_objects(read_manifests(source.path, {.chart = source.chart}), options);
        made = patch_for(sources_of({source}, options), report);
    }

    audit::Options options;
    audit::Report report;
    AuditPatch made;
};

}  // namespace

TEST_CASE("an audit's patch makes the budget fit, says that it was not rehearsed, and is in the SARIF") {
    const Repository repository;
    const auto root = repository.folder.path();
    repository.write("base/api.yaml", api_manifest);
    repository.write("base/kustomization.yaml", "resources: [api.yaml]\n");
    repository.write("prod/kustomization.yaml", "namespace: shop\nresources: [../base]\n");
    for (const auto* path : {"base/api.yaml", "prod"}) {
        const Audited audited({root / path}, 30);
        CHECK(audited.report.verdict == Decision::no_go);
        CHECK(summary_of(audited.made, "fix.patch").ends_with("With it, the audit says GO.\n"));
        CHECK(patch_file_text(audited.made, root).starts_with("Not rehearsed"));
    }
    const Audited audited({root / "base/api.yaml"}, 30);
    const auto log = with_fixes(audit::as_sarif(audited.report), audited.made);
    const auto& edit = value_at(log, "/runs/0/results/0/fixes/0/artifactChanges/0/replacements/0");
    CHECK(integer_at(edit, "/deletedRegion/startLine") == 22);
    CHECK(integer_at(edit, "/deletedRegion/endLine") == 23);
    CHECK(text_at(edit, "/insertedContent/text") == "              value: '1'\n");
    CHECK(Audited({root / "base/api.yaml"}, 1000).made.patch.files.empty());
}

TEST_CASE("an audit's patch goes into a chart's values, and a value from the command line is declined") {
    const std::string chart = PEAKPROOF_SOURCE_DIR "/examples/python/chart";
    const Audited audited({chart}, 45);
    REQUIRE(audited.made.patch.files.size() == 1);
    CHECK(audited.made.patch.files[0].path.filename() == "values.yaml");
    CHECK(audited.made.verdict == Decision::go);

    const Audited overridden({chart, {.set = {{"config.dbPoolSize", "30"}}}}, 100);
    const auto summary = summary_of(overridden.made, "fix.patch");
    CHECK(summary.contains("is left out. It is given by --set config.dbPoolSize on the command line"));
    CHECK(overridden.made.verdict == Decision::no_go);
}

TEST_CASE("an audit's patch cuts what a pooler opens to its server") {
    const Repository repository;
    const auto root = repository.folder.path();
    repository.write("cnpg.yaml", R"(apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: pooler}
spec:
  cluster: {name: db}
  instances: 2
  pgbouncer:
    poolMode: transaction
)");
    CHECK(outline(Audited({root / "cnpg.yaml"}, 33).made.patch, root)
              .contains("+    parameters:\n+      default_pool_size: \""));
    repository.write("pgbouncer.yaml", R"(apiVersion: apps/v1
kind: Deployment
metadata: {name: pooler}
spec:
  template:
    spec:
      containers:
        - name: pgbouncer
          image: edoburu/pgbouncer
          env:
            - {name: DB_HOST, value: db}
            - {name: MAX_CLIENT_CONN, value: "50"}
            - {name: DEFAULT_POOL_SIZE, value: "50"}
)");
    CHECK(outline(Audited({root / "pgbouncer.yaml"}, 33).made.patch, root)
              .ends_with("+            - {name: DEFAULT_POOL_SIZE, value: \"15\"}\n"));
}
