#include "harness/fix/proposal.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/ranges.h>

#include "harness/fix/account.hpp"
#include "tests/stories/story.hpp"

namespace peakproof::fixing {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Three pods of web. `spec` has further keys, each with its comma.
std::string web(const std::string& spec = "") {
    return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {" + spec +
           "replicas: 3, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: "
           "{containers: [{name: main, image: web, ports: [{containerPort: 80}], resources: {limits: {memory: "
           "128Mi}}}]}}}}";
}

/// Takes up told runs, with files in which every change has a place unless it is told otherwise.
struct Desk : Preview {
    patch::Patch patch(std::span<const patch::Change> changes) override {
        patch::Patch made;
        for (const auto& change : changes) {
            const bool is_refused = refuses_fields && std::holds_alternative<patch::NewField>(change);
            made.placements.push_back(
                is_refused ? patch::Placement{.why_not = "The chart has no value for it.", .snippet = "strategy: {}"}
                           : patch::Placement{StatedAt{"", "web.yaml", 1}});
        }
        if (!changes.empty()) made.files.emplace_back();
        return made;
    }
    std::vector<yaml::Node> objects(const patch::Patch& /*patch*/) override { return manifests; }
    bool likely_fails(const patch::Patch& /*patch*/) override { return false; }

    /// Gives the steps of the whole patch.
    std::string take_up(Story story, const std::string& objects = web()) {
        manifests = yaml::parse(objects, "web.yaml");
        verdict = story.judge();
        Situation situation{story.run(), verdict, manifests};
        is_new = proposal.take_up(situation, *this);
        std::vector<std::string> words;
        for (const auto& chosen : proposal.chosen()) {
            for (const auto& step : chosen.option.steps) words.push_back(step.words());
        }
        return fmt::to_string(fmt::join(words, "; "));
    }

    std::vector<yaml::Node> manifests;
    Verdict verdict;
    Proposal proposal;
    bool refuses_fields = false;
    bool is_new = false;
};

/// Memory that grows by so many MiB a second, and may be killed at the end.
Story using_memory(std::int64_t growth, bool is_killed, Duration watched = 60s) {
    Story story("{http_slo: {load: shoppers, p99: 500ms}}", "peak_lasts: 1m");
    story.workload(-10s, 1);
    story.container(story.pod({}), {-10s, watched}, [=](Duration at, ContainerUsage::Reading& used) {
        used.anonymous = (60 + growth * (at / 1s)) << 20;
        used.oom_kills = is_killed && at == 60s ? 1 : 0;
    });
    return story;
}

/// Two of three pods go, where two are needed.
Story losing_pods(const std::string& fault) {
    Story story("{endpoints_ready: {service: web, at_least: 2}}", "faults: [{rolling_deploy: {}, at: 19s}]");
    story.scenario.faults.at(0).type = fault;
    story.fault("rolling_deploy", {19s, 30s});
    story.workload(-10s, 3);
    story.pod({});
    for (int each = 0; each < 2; ++each) story.pod({.terminating = 20s, .gone = 25s});
    return story;
}

}  // namespace

TEST_CASE_METHOD(Desk, "a memory limit is raised for a container that is too small, and never for a leak") {
    SECTION("which is killed with its memory level") {
        CHECK(take_up(using_memory(0, true)) == "set web's memory limit to 256Mi");
        CHECK(is_new);
    }
    SECTION("which had been growing") {
        CHECK(take_up(using_memory(1, true)).empty());
        CHECK_THAT(proposal.declined().at(0).advice, ContainsSubstring("Find what it keeps"));
    }
    SECTION("which shows its growth only once it has room, in a rerun that gives GO") {
        take_up(using_memory(0, true));
        CHECK(take_up(using_memory(1, false)).empty());
        REQUIRE(verdict.decision == Decision::go);
        CHECK(proposal.withdrew());
        CHECK(proposal.patch().files.empty());
        CHECK_THAT(proposal.declined().at(0).advice, ContainsSubstring("went on growing"));
    }
    SECTION("which grows in a rerun that is too short for a verdict on its memory") {
        take_up(using_memory(0, true));
        CHECK(take_up(using_memory(1, false, 20s)).empty());
        CHECK_THAT(proposal.declined().at(0).advice, ContainsSubstring("tried to set web's memory limit to 256Mi") &&
                                                         ContainsSubstring("went on growing"));
    }
    SECTION("which is level in such a rerun") {
        take_up(using_memory(0, true));
        CHECK_FALSE(take_up(using_memory(0, false, 20s)).empty());
        CHECK(std::ranges::contains(verdict.not_shown, "slow_leak_unseen", [](const auto& gap) { return gap.code; }));
    }
    SECTION("whose rerun is too short to tell") {
        take_up(using_memory(0, true));
        CHECK(take_up(using_memory(0, false, 8s)).empty());
        CHECK_THAT(proposal.declined().at(0).advice, ContainsSubstring("too short to show"));
    }
    SECTION("and the same change is not rehearsed twice") {
        take_up(using_memory(0, true));
        take_up(using_memory(0, true));
        CHECK_FALSE(is_new);
        CHECK(proposal.declined().at(0).cause == "oom_killed");
    }
}

TEST_CASE_METHOD(Desk, "pods that go together are mended by what took them") {
    SECTION("a rollout") {
        CHECK(take_up(losing_pods("rolling_deploy"),
                      web("strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}, ")) ==
              "change web's strategy.rollingUpdate.maxSurge from 0 to 25%; change web's "
              "strategy.rollingUpdate.maxUnavailable from 2 to 0");
    }
    SECTION("an eviction") {
        CHECK(take_up(losing_pods("evict_pods")) == "set web's disruption budget to maxUnavailable 1");
    }
    SECTION("a kill, which no budget stops") {
        CHECK(take_up(losing_pods("kill_pods")) == "set web's replicas to 4");
    }
    SECTION("a zone") {
        CHECK(take_up(losing_pods("lose_zone")) ==
              "set web's replicas to 4; set web's topologySpreadConstraints to an even spread over zones");
    }
    SECTION("and a change with no place in the files is handed over") {
        refuses_fields = true;
        CHECK(take_up(losing_pods("rolling_deploy"), web("strategy: {type: Recreate}, ")).empty());
        CHECK_THAT(proposal.declined().at(0).advice,
                   ContainsSubstring("from Recreate to RollingUpdate") && ContainsSubstring("no value for it"));
        CHECK(proposal.declined().at(0).snippet == "strategy: {}");
    }
}

TEST_CASE_METHOD(Desk, "a patch is proved only by a GO with the patch as it stands, and a user's words stay text") {
    take_up(using_memory(0, true));
    const auto go = using_memory(0, false).judge();
    Account account{"<b>@team</b>", proposal, verdict, &go, {"before", "rerun-1"}, {}, true};
    CHECK(account.status().starts_with("PROVED"));
    CHECK_THAT(markdown_text(account), !ContainsSubstring("<b>") && !ContainsSubstring("@team"));
    SECTION("not by one of an earlier patch") {
        account.is_rehearsed = false;
    }
    SECTION("not by a NO-GO") {
        account.after = &verdict;
    }
    CHECK_FALSE(account.is_proved());
    CHECK(account.status().starts_with("NOT PROVED"));
}

}  // namespace peakproof::fixing
