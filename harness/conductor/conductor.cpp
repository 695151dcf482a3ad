#include "harness/conductor/conductor.hpp"

#include <fmt/format.h>

#include "harness/conductor/fail_fast.hpp"
#include "harness/conductor/front_door.hpp"
#include "harness/conductor/installer.hpp"
#include "harness/conductor/live_view.hpp"
#include "harness/conductor/node_autoscaler.hpp"
#include "harness/conductor/preflight.hpp"
#include "harness/conductor/rest.hpp"
#include "harness/conductor/run_fence.hpp"
#include "harness/conductor/run_namespace.hpp"
#include "harness/conductor/timeline.hpp"
#include "harness/conductor/usage_recorder.hpp"
#include "harness/observers/cluster_watcher.hpp"
#include "harness/observers/observer_runner.hpp"
#include "harness/observers/server_log_observer.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

class Conductor {
public:
    Conductor(LoadedScenario loaded, const Catalogue& catalogue, Site& site, const RunOptions& options,
              const Header& header)
        : loaded_(std::move(loaded)),
          catalogue_(catalogue),
          site_(site),
          seed_(header.seed),
          fail_fast_(options.fail_fast),
          file_(options.folder / history_file_name),
          log_(file_, header, *loaded_.secrets,
               [this](const std::string& error) { halt_.raise(Ending::failed, error); }),
          view_(loaded_.scenario, log_, *loaded_.secrets, options.metrics_port) {}

    RunOutcome run(const std::string& id, const Preflight& preflight) {
        RunOutcome outcome;
        try {
            for (const auto& warning : preflight.warnings) view_.say("Warning: " + warning);
            for (const auto& event : preflight.events) log_.record(event);
            rehearse(id);
        } catch (const std::exception& error) {
            outcome.bad_input = dynamic_cast<const BadInput*>(&error) != nullptr;
            halt_.raise(Ending::failed, error.what());
        }
        outcome.ended = halt_.ending();
        outcome.ended.message = loaded_.secrets->blank_out(outcome.ended.message);
        outcome.load_began = log_.read([](const Latest& latest) { return latest.load_began.has_value(); });
        if (outcome.ended.ending == Ending::failed && !outcome.load_began && !outside_calls_.empty())
            outcome.ended.message += "\n" + advice_on(outside_calls_, has_way_out_);
        log_.record(outcome.ended);
        return outcome;
    }

private:
    // Each object here undoes its own part, in reverse order, however the run ends.
    void rehearse(const std::string& id) {
        log_.record(PhaseBegan{Phase::cluster});
        site_.open(loaded_, say_);
        auto facts = site_.facts(loaded_);
        facts.differences.append_range(loaded_.translations);
        facts.differences.append_range(plan_front_door(loaded_, site_).differences());
        std::optional<NodeAutoscaler> nodes;
        if (site_.is_lab() && loaded_.scenario.cluster.new_nodes)
            facts.differences.push_back(nodes.emplace(site_.cluster(), loaded_, log_, halt_).in_words());
        log_.record(facts);

        log_.record(PhaseBegan{Phase::deploy});
        say_(fmt::format("{} in {}",
                         loaded_.manifests.empty() ? "Attaching to what runs"
                                                   : "Deploying " + counted(std::ssize(loaded_.manifests), "object"),
                         namespaces_in_words(loaded_)));
        const auto& cluster = site_.cluster();
        const auto& own = loaded_.target.name_space;
        const auto names = loaded_.namespaces();
        std::list<RunNamespace> namespaces;
        for (const auto& name : names) namespaces.emplace_back(site_, name);
        fill_secrets_on(site_, loaded_, catalogue_);
        if (loaded_.scenario.needs.nodes) namespaces.front().admit_node_faults();
        Claims claims;
        for (const auto& name : names)
            claims.try_emplace(name, cluster, name,
                               RunIdentity{.id = id, .image = site_.own_image(), .pods = loaded_.scenario.own_pods},
                               halt_);
        for (const auto& name_space : namespaces) name_space.name_brokers(loaded_.scenario);
        std::list<ClusterWatcher> watchers;
        for (const auto& name : names) watchers.emplace_back(cluster, name, loaded_.scenario, log_);
        const auto fences = open_fences();
        FrontDoor front_door(site_, loaded_, id, log_, halt_);
        OwnPods own_pods(cluster, own, loaded_.scenario, claims, log_, halt_, *loaded_.secrets, say_);
        try {
            Rest rest(loaded_, cluster, own, log_, halt_, say_);
            Installer(site_, loaded_, claims).deploy(own_pods, rest);
            perform(own_pods, rest, front_door, nodes);
        } catch (const std::exception& error) {
            // Before the clean-up, whose own troubles would otherwise be taken for the cause.
            halt_.raise(Ending::failed, error.what());
            throw;
        }
    }

    std::list<RunFence> open_fences() {
        const auto on_call = [this](const OutsideCall& call) {
            log_.record(call);
            const std::scoped_lock lock(outside_calls_mutex_);
            outside_calls_.push_back(call);
            say_(fmt::format("Refused: {} tried to reach {}, outside the cluster", call.workload, call.host));
        };
        const auto warn = [this](const std::string& text) { say_("Warning: " + text); };
        std::list<RunFence> fences;
        if (!site_.is_lab()) return fences;
        for (const auto& name : loaded_.namespaces())
            fences.emplace_back(site_, loaded_, name, RunFence::Listener{on_call, warn});
        has_way_out_ = fences.front().has_way_out();
        return fences;
    }

    void perform(OwnPods& own_pods, Rest& rest, FrontDoor& front_door, std::optional<NodeAutoscaler>& nodes) {
        const auto& scenario = loaded_.scenario;
        rest.await_workloads();
        own_pods.assemble();

        log_.record(PhaseBegan{Phase::rest});
        const auto tools = own_pods.fault_tools(site_.is_lab(), seed_);
        const UsageRecorder usage(tools, [this](const std::string& text) { say_("Warning: " + text); });
        const ObserverRunner server_logs(
            make_server_log_observers(scenario, site_.cluster(), loaded_.target.name_space, log_),
            {[this] { return log_.now(); }, [this](Event event) { log_.record(std::move(event)); }});
        rest.brief(own_pods, seed_, front_door.open());
        rest.await_baseline(site_.is_lab());
        if (nodes) nodes->begin();

        say_("Starting the load");
        const auto guard_rail = site_.is_lab() ? scenario.abort_when : scenario.abort_when.value_or(GuardRail());
        auto early_judge = fail_fast_ ? halt_when_certain(file_, catalogue_, halt_, say_) : std::jthread();
        play_timeline(tools, guard_rail, own_pods, halt_, say_);
        early_judge = {};
        log_.record(PhaseBegan{Phase::cleanup});
        say_("Cleaning up");
    }

    LoadedScenario loaded_;
    const Catalogue& catalogue_;
    Site& site_;
    std::uint64_t seed_;
    bool fail_fast_;
    fs::path file_;
    std::mutex outside_calls_mutex_;
    std::vector<OutsideCall> outside_calls_;
    bool has_way_out_ = false;
    Halt halt_;
    RunLog log_;
    LiveView view_;
    Progress say_ = [this](const std::string& text) { view_.say(text); };
};

}  // namespace

RunOutcome conduct(LoadedScenario loaded, const Catalogue& catalogue, Site& site, const RunOptions& options) {
    const auto id = random_hex(6);

    site.admit(loaded);
    const auto preflight = check_before_run(loaded, site);
    auto header = options.header;
    header.started = format_utc(std::chrono::system_clock::now());
    header.scenario = loaded.stored;
    fs::create_directories(options.folder);
    return Conductor(std::move(loaded), catalogue, site, options, header).run(id, preflight);
}

}  // namespace peakproof
