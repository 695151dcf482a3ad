// A pass is earned. Each check in the catalogue takes a story that it passes, and must not pass once that is spoilt.

#include <random>
#include <ranges>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "checks/check_types.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/unit/checks/trials.hpp"

using namespace peakproof;

namespace {

/// Changes an event, whose time counts from the start of the load, and says whether to keep it.
using Spoiler = std::function<bool(Duration at, Event& event)>;

Story story_of(const Trial& trial, const std::string& settings, const std::vector<Trial::Telling>& tellings) {
    Story story(fmt::format("{{{}: {{{}}}}}", trial.type, settings.empty() ? trial.settings : settings), trial.more);
    for (const auto& tell : tellings) tell(story);
    story.finish();
    return story;
}

Story spoilt(Story story, const Spoiler& keep) {
    const History whole = std::exchange(story.history, {});
    story.history.header = whole.header;
    boost::mp11::mp_for_each<Event>([&]<class T>(const T& /*type*/) {
        for (const auto& timed : whole.all<T>()) {
            if (Event event = static_cast<const T&>(timed); keep(timed.at - Story::origin, event))
                story.history.add(timed.at, std::get<T>(std::move(event)));
        }
    });
    return story;
}

CheckResult result_in(const Story& story) {
    const auto verdict = judge(story.run());
    auto result = *std::ranges::find(verdict.checks, story.scenario.checks.at(0).name, &CheckResult::name);
    INFO(result.summary);
    CHECK(result.cause != "check_crashed");
    if (result.status != Status::pass) CHECK(verdict.decision != Decision::go);
    return result;
}

void must_not_pass(const std::string& how, const Story& story) {
    const auto result = result_in(story);
    INFO(how << ": " << result.summary);
    CHECK(result.status != Status::pass);
}

/// For what a check can do without, as long as it says so.
void must_pass_for_less(const std::string& how, const Story& story, const CheckResult& before) {
    const auto result = result_in(story);
    INFO(how << ": " << result.summary);
    CHECK((result.status != Status::pass || result.not_shown.size() > before.not_shown.size()));
}

/// Worked out here, apart from the checks' own account of what they read.
struct SourceOf {
    using Found = std::optional<SourceId>;

    Found operator()(const auto& /*event*/) const { return std::nullopt; }
    Found operator()(const Coverage& event) const { return event.observer; }
    Found operator()(const GaugeSample& event) const { return event.gauge; }
    Found operator()(const WatchedKeys& event) const { return event.observer; }
    Found operator()(const Reconciled& event) const { return event.output; }
    Found operator()(const LagSample& event) const { return SourceId::lag(event.group, event.topic); }
    Found operator()(const DatabaseLimits& event) const { return SourceId::postgres(event.database); }
    Found operator()(const ConnectionsChanged& event) const { return SourceId::postgres(event.database); }
    Found operator()(const QueryCount& event) const { return SourceId::count(event.database, event.query); }
    Found operator()(const Transactions& event) const { return SourceId::postgres(event.database); }
    Found operator()(const PoolerState& event) const { return SourceId::pooler(event.database); }
    Found operator()(const RedisState& event) const { return SourceId::redis(event.name); }
    Found operator()(const GatewayWindow& event) const { return SourceId::gateway(event.service); }
    Found operator()(const PodState& /*event*/) const { return SourceId::watch("pods"); }
    Found operator()(const ContainerStarted& /*event*/) const { return SourceId::watch("pods"); }
    Found operator()(const ContainerEnded& /*event*/) const { return SourceId::watch("pods"); }
    Found operator()(const WorkloadState& /*event*/) const { return SourceId::watch("deployments"); }
    Found operator()(const AutoscalerState& /*event*/) const { return SourceId::watch("horizontalpodautoscalers"); }
    Found operator()(const EndpointState& /*event*/) const { return SourceId::watch("endpointslices"); }
    Found operator()(const ClusterEvent& /*event*/) const { return SourceId::watch("events"); }
};

Story with_source(const Story& story, const SourceId& source, const Spoiler& keep) {
    return spoilt(
        story, [&](Duration at, Event& event) { return std::visit(SourceOf{}, event) != source || keep(at, event); });
}

Story with_gap(Story story, const SourceId& source, Span when) {
    story.add(when.to, Gap{source, Story::origin + when.from, "it broke"});
    return story;
}

bool never(Duration /*at*/, Event& /*event*/) {
    return false;
}

/// An observer or a gateway.
void spoil_sampler(const Story& story, const SourceId& source, Span stretch) {
    must_not_pass("removed", with_source(story, source, never));
    must_not_pass("cut short", with_source(story, source, [&](Duration at, Event&) { return at < stretch.from; }));
    must_not_pass("begun late", with_source(story, source, [&](Duration at, Event&) { return at > stretch.to; }));
    must_not_pass("thinned", with_source(story, source, [&](Duration at, Event& event) {
                      auto* coverage = std::get_if<Coverage>(&event);
                      if (coverage != nullptr && stretch.contains(at)) coverage->samples = at % 3s == 0s ? 1 : 0;
                      return source.is_observer() || !stretch.contains(at) || at % 10s == 0s;
                  }));
    // It looks steadily, at something that the application does not use. A sound server's log is just as quiet.
    const auto elsewhere = [](Duration /*at*/, Event& event) {
        if (auto* window = std::get_if<GatewayWindow>(&event)) *window = {window->service};
        return std::holds_alternative<Coverage>(event) || std::holds_alternative<GatewayWindow>(event);
    };
    if (source.kind != SourceKind::server_log) must_not_pass("redirected", with_source(story, source, elsewhere));
}

void spoil_load(const Story& story, const std::string& load, Duration cut) {
    const auto with_windows = [&](const std::function<bool(Duration, LoadWindow&)>& keep) {
        return spoilt(story, [&](Duration /*at*/, Event& event) {
            auto* window = std::get_if<LoadWindow>(&event);
            return window == nullptr || window->load != load || keep(window->start - Story::origin, *window);
        });
    };
    must_not_pass("removed", with_windows([](Duration, LoadWindow&) { return false; }));
    must_not_pass("cut short", with_windows([&](Duration at, LoadWindow&) { return at < cut; }));
    must_not_pass("begun late", with_windows([&](Duration at, LoadWindow&) { return at >= cut; }));
    must_not_pass("thinned", with_windows([](Duration at, LoadWindow&) { return at % 10s == 9s || at == 0s; }));
    must_not_pass("idle", with_windows([](Duration, LoadWindow& window) {
                      window = {window.load, window.tag, window.start};
                      return true;
                  }));
    must_not_pass("mostly unsent", with_windows([](Duration, LoadWindow& window) {
                      window.sent = window.ok = window.scheduled / 30;
                      return true;
                  }));
    must_not_pass("turned away", with_windows([](Duration, LoadWindow& window) {
                      window.ok = 0;
                      window.failed = window.shed = window.errors["status_503"] = window.scheduled;
                      return true;
                  }));
}

/// Each check's causes of failure, by the reference. One that can only doubt has its doubts.
std::map<std::string, std::set<std::string>> claimed_causes() {
    std::map<std::string, std::set<std::string>> claims;
    const auto documents = yaml::load(PEAKPROOF_SOURCE_DIR "/harness/reference/texts/checks.yaml");
    for (const auto& check : documents.at(0).children) {
        for (const auto& cause : check[check["fails"] ? "fails" : "doubts"].children)
            claims[check.key].insert(cause.text);
    }
    return claims;
}

/// With its passing story, and the pass.
void for_each_check(const std::function<void(const Trial&, const Story&, const CheckResult&)>& test) {
    for (const auto& type : check_types()) {
        INFO(type.name);
        const auto trial = std::ranges::find(trials(), type.name, &Trial::type);
        if (trial == trials().end()) FAIL("it needs a story that it passes, in trials.cpp");
        const auto story = story_of(*trial, "", {trial->tell});
        const auto pass = result_in(story);
        INFO(pass.summary << ' ' << (pass.details.empty() ? "" : pass.details.back()));
        REQUIRE(pass.status == Status::pass);
        test(*trial, story, pass);
    }
}

}  // namespace

TEST_CASE("no check passes once a source that it read is removed, thinned, cut short or redirected") {
    std::mt19937 random(14);
    for_each_check([&](const Trial& /*trial*/, const Story& story, const CheckResult& pass) {
        for (const auto& source : pass.sources) {
            const Duration from = 1s * (5 + random() % 25);
            INFO(source.name() << " from " << format_moment(from));
            if (source.is_observer() || source.kind == SourceKind::gateway)
                spoil_sampler(story, source, {from, from + 20s});
            const auto recorder = source.kind == SourceKind::server_log ? SourceId::recorder("cli")
                                  : source.is_observer()                ? SourceId::recorder("agent-0")
                                                                        : source;
            must_not_pass("with events lost", with_gap(story, recorder, {from, 50s}));
        }
        if (!std::ranges::contains(pass.sources, SourceKind::watch, &SourceId::kind)) return;
        const auto unwatched = [](Duration /*at*/, Event& event) {
            return std::visit(SourceOf{}, event).value_or(SourceId{}).kind != SourceKind::watch;
        };
        must_pass_for_less("in an empty namespace", spoilt(story, unwatched), pass);
    });
}

TEST_CASE("a pass owes nothing to a source that it does not name") {
    for_each_check([](const Trial& /*trial*/, const Story& story, const CheckResult& pass) {
        auto bare = spoilt(story, [&](Duration /*at*/, Event& event) {
            const auto source = std::visit(SourceOf{}, event);
            return !source || pass.sources.contains(*source);
        });
        CHECK(result_in(bare).summary == pass.summary);
        CHECK(judge(with_gap(bare, SourceId::watch("events"), {0s, 50s}).run()).decision == Decision::go);
    });
}

TEST_CASE("no check passes once a load is removed, thinned, cut short or redirected") {
    std::mt19937 random(14);
    for_each_check([&](const Trial& /*trial*/, const Story& story, const CheckResult& pass) {
        for (const auto& load : std::views::keys(story.scenario.load)) {
            INFO(load);
            spoil_load(story, load, 1s * (11 + random() % 6));
        }
        if (!pass.sources.contains(SourceId::watch("pods")) || story.history.all<PodTraffic>().empty()) return;
        auto elsewhere =
            spoilt(story, [](Duration, Event& event) { return !std::holds_alternative<PodTraffic>(event); });
        elsewhere.scenario.load.at("shoppers").http->url = "http://other/";
        // probes_gate_traffic would refuse such a scenario, unless it named its load.
        if (pass.type == "probes_gate_traffic") elsewhere.scenario = story.scenario;
        must_pass_for_less("redirected", elsewhere, pass);
    });
}

TEST_CASE("no check passes under a limit that nothing could break") {
    for_each_check([](const Trial& trial, const Story& /*story*/, const CheckResult& /*pass*/) {
        for (const auto& settings : trial.loosened) must_not_pass(settings, story_of(trial, settings, {trial.tell}));
    });
}

TEST_CASE("each check catches every failure that it claims to") {
    auto claims = claimed_causes();
    for_each_check([&](const Trial& trial, const Story& /*story*/, const CheckResult& /*pass*/) {
        std::set<std::string> caught;
        for (const auto& flaw : trial.flaws) {
            const auto result = result_in(story_of(
                trial, flaw.settings, flaw.alone ? std::vector{flaw.tell} : std::vector{trial.tell, flaw.tell}));
            INFO(result.summary);
            CHECK(result.cause == flaw.cause);
            CHECK(result.status == flaw.status);
            CHECK((flaw.status == Status::fail ? !result.fixes.empty() : !result.fix.empty()));
            caught.insert(result.cause);
        }
        CHECK(!caught.empty());
        CHECK(caught == claims[trial.type]);
    });
}

TEST_CASE("a pass needs its exposure, whatever the check says") {
    struct Hopeful : Check {
        void describe(Fields& /*fields*/) override {}
        std::string question() const override { return "Is all well?"; }
        Outcome judge(Evidence& /*evidence*/, Figures& /*figures*/) const override {
            return Held{"all is well", {0, 0}};
        }
    };
    Story story("{http_slo: {load: shoppers}}");
    story.scenario.checks = {{"hopeful", "hopeful", std::make_shared<Hopeful>()}};
    CHECK(story.check().cause == "too_little_exposure");
}

TEST_CASE("no check can reach a history, or a status") {
    for (const auto& type : check_types()) {
        INFO(type.name);
        const auto text = read_file(fmt::format("{}/checks/{}.cpp", PEAKPROOF_SOURCE_DIR, type.name));
        for (const auto* word : {"History", "verdict.hpp", "Status::"}) CHECK(!text.contains(word));
    }
}
