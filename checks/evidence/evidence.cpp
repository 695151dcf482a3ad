#include "checks/evidence/evidence.hpp"

#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "checks/evidence/coverage.hpp"
#include "checks/evidence/pressure.hpp"
#include "model/scenario/database_engine.hpp"
#include "model/scenario/namespaces.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

/// Any agent may have sent any part of a load.
const SourceId any_agent = SourceId::recorder("the agents");
const SourceId pod_watch = SourceId::watch("pods");
const SourceId endpoint_watch = SourceId::watch("endpointslices");
const SourceId autoscaler_watch = SourceId::watch("horizontalpodautoscalers");
const std::map<std::string, SourceId> workload_watches{{"Deployment", SourceId::watch("deployments")},
                                                       {"StatefulSet", SourceId::watch("statefulsets")},
                                                       {"DaemonSet", SourceId::watch("daemonsets")}};

/// A figure is read before the load. One that comes later than an observer may be blind has missed the start.
constexpr Duration latest_first_value = 5s;

std::unexpected<Doubt> unseen(std::string summary, std::string remedy, std::string cause = "nothing_to_judge") {
    return std::unexpected(Doubt{std::move(cause), std::move(summary), std::move(remedy)});
}

std::unexpected<Doubt> unseen_workload(const std::string& name) {
    return unseen(name + " was not seen.", "See that the workload's name is right.");
}

std::unexpected<Doubt> unseen_service(const std::string& name) {
    return unseen(name + " had no endpoint.", "See that the Service's name is right.");
}

std::unexpected<Doubt> silent(const SourceId& source) {
    return unseen(source.name() + " never gave a value.", "See that its server and its query are right.",
                  "observer_blind");
}

}  // namespace

Evidence::Evidence(const Run& run, const Workloads& workloads)
    : run_(run), workloads_(workloads), whole_(facts::timeline(run.history)), judged_(whole_) {}

std::string Evidence::moment(Duration at) const {
    return facts::moment(run_.history, at);
}

json::value Evidence::offset_json(std::optional<Duration> at) const {
    return facts::offset_json(run_.history, at);
}

template <class Event>
Known<Samples<Event>> Evidence::samples(const SourceId& source, const auto& is_wanted) {
    note(source);
    Samples<Event> found;
    for (const auto& event : run_.history.all<Event>()) {
        if (is_wanted(event)) found.push_back(&event);
    }
    if (found.empty()) return silent(source);
    return found;
}

Known<Series> Evidence::from_the_start(Series series, const std::string& of) {
    if (series.within(whole_).empty()) return unseen(of + " was not seen.", "See that its name is right.");
    if (const auto first = series.within(whole_).front().at; first > whole_.from + latest_first_value) {
        doubts_.push_back({"observer_blind", fmt::format("{} was first seen at {}.", of, moment(first)),
                           "See that it is there before the load begins."});
    }
    return series;
}

// Load and faults

Known<std::vector<LoadSecond>> Evidence::load(const std::string& name, const std::optional<std::string>& tag) {
    note(any_agent);
    auto seconds = without_idle(load_seconds(run_.history, name, tag));
    if (!seconds.empty()) return seconds;
    return unseen(fmt::format("{} made no request{}.", name, tag ? " tagged " + *tag : ""),
                  tag ? "See that the load runs, and that the tag is one of its own." : "See that the load runs.",
                  "no_requests");
}

Known<Span> Evidence::load_span(const std::vector<std::string>& loads) {
    note(any_agent);
    if (const auto span = facts::load_span(run_.history, loads)) return *span;
    return unseen("no load was sent.", "See that the load runs.");
}

bool Evidence::fell_short(const std::string& load) const {
    return find_shortfall(run_, load).has_value();
}

Known<Span> Evidence::fault(const std::string& name) const {
    if (const auto span = fault_span(run_.history, name)) return *span;
    return unseen(name + " never fired.", "", "fault_not_applied");
}

std::optional<Doubt> Evidence::idle_in_a_fault(const std::vector<Span>& busy, const std::string& lack) const {
    std::optional<Doubt> worst;
    Duration longest{};
    for (const auto& entry : scenario().faults) {
        const auto span = fault(entry.name);
        const auto idle = span ? idle_during(*span, busy) : std::nullopt;
        if (!idle || (worst && *idle <= longest)) continue;
        longest = *idle;
        worst = {.cause = "fault_without_load",
                 .summary = fmt::format("{} for {} of the {} that {} was in force.", lack, format_duration(*idle),
                                        format_duration(span->length()), entry.name),
                 .remedy = hold_through_faults,
                 .when = *span};
    }
    return worst;
}

Strain Evidence::strain(Span span, std::span<const LoadSecond> seconds) const {
    return strain_during(run_.history, span, seconds);
}

// Kubernetes

void Evidence::note_watch_on(const std::string& workload) {
    const auto* settings = settings_of(workload);
    const bool one_kind = settings != nullptr && workload_watches.contains(settings->kind);
    for (const auto& [kind, watch] : workload_watches) {
        if (!one_kind || kind == settings->kind) note(watch);
    }
}

Known<const Workload*> Evidence::workload(const std::string& name) {
    note_watch_on(name);
    note(pod_watch);
    note(autoscaler_watch);
    if (settings_of(name) == nullptr) return unseen_workload(name);
    return &workloads_.at(name);
}

const Workloads& Evidence::workloads() {
    for (const auto& [name, workload] : workloads_) {
        if (!workload.states.empty()) note_watch_on(name);
    }
    note(pod_watch);
    note(autoscaler_watch);
    return workloads_;
}

Known<std::vector<const Pod*>> Evidence::pods_of(const std::string& workload) {
    note(pod_watch);
    const auto found = workloads_.find(workload);
    if (found == workloads_.end() || found->second.pods.empty())
        return unseen(fmt::format("no pod of {} was seen.", workload), "See that the workload's name is right.");
    return found->second.pods | std::views::transform([](const Pod& pod) { return &pod; }) |
           std::ranges::to<std::vector>();
}

Known<std::vector<const Pod*>> Evidence::pods_behind(const std::string& service) {
    note(pod_watch);
    note(endpoint_watch);
    auto pods = facts::pods_behind(run_.history, workloads_, service);
    if (pods.empty()) return unseen_service(service);
    return pods;
}

Known<Series> Evidence::workload_series(const std::string& workload, std::int64_t (*value)(const WorkloadState&)) {
    note_watch_on(workload);
    if (settings_of(workload) == nullptr) return unseen_workload(workload);
    Series series;
    for (const auto* state : workloads_.at(workload).states) series.add(state->at, static_cast<double>(value(*state)));
    return from_the_start(std::move(series), workload);
}

Known<Series> Evidence::desired(const std::string& workload) {
    return workload_series(workload, [](const WorkloadState& state) { return state.desired; });
}

Known<Series> Evidence::ready(const std::string& workload) {
    return workload_series(workload, [](const WorkloadState& state) { return state.ready; });
}

Known<Series> Evidence::ready_replicas(const std::string& workload) {
    return workload_series(workload, [](const WorkloadState& state) { return std::min(state.ready, state.desired); });
}

Known<Samples<EndpointState>> Evidence::endpoints(const std::string& service) {
    auto states = samples<EndpointState>(endpoint_watch, [&](const auto& state) { return state.service == service; });
    if (!states) return unseen_service(service);
    return states;
}

Known<Series> Evidence::ready_endpoints(const std::string& service) {
    return endpoints(service).transform([&](const auto& states) {
        Series series;
        // Until its first endpoint appears, a Service has none.
        series.add(std::min(whole_.from, states.front()->at), 0);
        std::set<std::string_view> ready;
        for (const auto* endpoint : states) {
            ready.erase(endpoint->pod);
            if (endpoint->ready && !endpoint->gone) ready.insert(endpoint->pod);
            series.add(endpoint->at, static_cast<double>(ready.size()));
        }
        return series;
    });
}

Known<Reach> Evidence::reach(const std::string& load, const Terminations& leaving) {
    note(any_agent);
    note(endpoint_watch);
    return reach_of(run_, workloads_, load, leaving);
}

const WorkloadState* Evidence::settings_of(const std::string& workload) const {
    const auto found = workloads_.find(workload);
    return found == workloads_.end() || found->second.states.empty() ? nullptr : found->second.states.back();
}

ObjectRef Evidence::object_of(const std::string& workload) const {
    const auto* settings = settings_of(workload);
    const auto& clusters = run_.history.all<ClusterFacts>();
    return {settings != nullptr ? settings->kind : "",
            locate(workload, clusters.empty() ? "" : clusters.back().name_space).name_space, workload};
}

std::optional<ObjectRef> Evidence::autoscaler_of(const std::string& workload) const {
    const auto found = workloads_.find(workload);
    if (found == workloads_.end() || found->second.autoscaler.empty()) return std::nullopt;
    return ObjectRef{"HorizontalPodAutoscaler", object_of(workload).name_space, found->second.autoscaler.back()->name};
}

const StatedSetting* Evidence::stated(const std::string& workload, Setting setting,
                                      const std::string& container) const {
    const auto all = all_stated(workload, setting, container);
    return all.empty() ? nullptr : all.front();
}

std::vector<const StatedSetting*> Evidence::all_stated(const std::string& workload, Setting setting,
                                                       const std::string& container) const {
    std::vector<const StatedSetting*> all;
    for (const auto& found : run_.history.all<StatedSetting>()) {
        const bool in_container = container.empty() || found.container.empty() || found.container == container;
        if (found.workload == workload && found.setting == setting && in_container) all.push_back(&found);
    }
    return all;
}

std::vector<ScalingStep> Evidence::steps(const std::string& workload, const Series& desired) const {
    return steps_of(run_.history, workload, desired);
}

std::string Evidence::steps_in_words(const std::vector<ScalingStep>& steps) const {
    return facts::steps_in_words(run_.history, steps);
}

const std::vector<Timed<ClusterEvent>>& Evidence::cluster_events() const {
    return run_.history.all<ClusterEvent>();
}

std::string Evidence::last_words(const std::string& pod, Duration from) const {
    for (const auto& log : run_.history.all<PodLog>()) {
        const auto text = trim(log.text);
        if (log.pod == pod && log.at >= from) return std::string(text.substr(text.rfind('\n') + 1));
    }
    return {};
}

AutoscalerTimings Evidence::autoscaler_timings() const {
    const AutoscalerTimings usual;
    if (!on_lab(run_.history)) return usual;
    const auto& shape = scenario().cluster;
    return {shape.hpa_sync_period.value_or(usual.cycle),
            shape.hpa_downscale_stabilization.value_or(usual.scale_down_window)};
}

// Containers

Known<std::vector<ContainerLife>> Evidence::containers() {
    note(pod_watch);
    auto lives = containers_of(run_.history, workloads_);
    std::erase_if(lives,
                  [names = rehearsed()](const ContainerLife& life) { return !names.contains(life.start->workload); });
    if (lives.empty()) return unseen("no container was seen.", "Run again.");
    return lives;
}

std::vector<MemoryTrend> Evidence::memory_trends() {
    note(pod_watch);
    note(any_agent);
    auto trends = facts::memory_trends(run_.history).trends();
    std::erase_if(
        trends, [names = rehearsed()](const MemoryTrend& trend) { return !names.contains(trend.container.workload); });
    return trends;
}

// Calls through a gateway

Known<Calls> Evidence::calls(const std::string& service, Span span) {
    if (sources_.insert(SourceId::gateway(service)).second) {
        if (const auto silence = gateway_silence(run_.history, service)) {
            doubts_.push_back({"observer_blind",
                               fmt::format("peakproof's gateway in front of {} counted nothing for {} from {}.",
                                           service, format_duration(silence->length()), moment(silence->from)),
                               "Run again."});
        }
        const auto& windows = run_.history.all<GatewayWindow>();
        const auto blind = std::ranges::find_if(
            windows, [&](const auto& window) { return window.service == service && !window.untouched.empty(); });
        if (blind != windows.end() && run_.scenario.needs.counted_calls.contains(service)) {
            doubts_.push_back({"observer_blind",
                               fmt::format("peakproof's gateway could not count the calls on port {} of {}, from {}.",
                                           blind->untouched.begin()->first, service, moment(blind->at)),
                               "It sees only cleartext HTTP/1.x and HTTP/2: turn TLS off for the rehearsal."});
        }
    }
    if (const auto found = calls_to(run_.history, service, span)) return *found;
    return unseen(fmt::format("peakproof's gateway in front of {} counted nothing.", service), "Run again.",
                  "too_few_calls");
}

std::vector<NotShown> Evidence::most_calls_cross(const std::string& service) {
    if (!clients_were_first(run_.history, service)) return {};
    note(pod_watch);
    const auto found = interception_of(run_.history, workloads_, service);
    if (found.ready == 0 || !found.enough()) doubts_.push_back(bypassed(service, found.workloads));
    return {{"old_connections_unseen", fmt::format("calls to {} on connections from before the run", service)}};
}

Known<Duration> Evidence::all_calls_cross_from(const std::string& service, const std::string& beside) {
    const auto placed = clients_were_first(run_.history, service);
    if (!placed) return whole_.from;
    note(pod_watch);
    auto callers = callers_of(run_.history, service);
    callers.merge(callers_of(run_.history, beside));
    std::set<std::string> stale;
    Duration from = whole_.from;
    for (const auto& pod :
         workloads_ | std::views::values | std::views::transform(&Workload::pods) | std::views::join) {
        if (pod.appeared > *placed || !callers.contains(pod.last->workload)) continue;
        if (!pod.gone) stale.insert(pod.last->workload);
        from = std::max(from, pod.gone.value_or(from));
    }
    if (callers.empty() || !stale.empty()) return std::unexpected(bypassed(service, stale));
    return from;
}

// Servers

Known<std::vector<LimitUsage>> Evidence::connections(const std::string& database) {
    note(SourceId::postgres(database));
    auto usages = usages_of(run_, workloads(), database);
    if (usages.empty()) return silent(SourceId::postgres(database));
    return usages;
}

bool Evidence::stood_idle(const std::string& database) const {
    std::optional<bool> used;
    for (const auto& change : run_.history.all<DatabaseUsed>()) {
        if (change.database != database || change.at > whole_.to) continue;
        used = change.used || (change.at > whole_.from + latest_first_value && used.value_or(false));
    }
    return used == false;
}

DatabaseProduct Evidence::product_of(const std::string& database) const {
    const auto stated = scenario().databases.find(database);
    const auto seen = facts::product_of(run_.history, database);
    const bool never_reached = seen == DatabaseProduct::postgres && stated != scenario().databases.end() &&
                               engine_of(stated->second) == DatabaseEngine::mysql;
    return never_reached ? DatabaseProduct::mysql : seen;
}

Refusals Evidence::refusals(const std::string& database) {
    const auto& reports = run_.history.all<Coverage>();
    if (!scenario().databases.at(database).server.empty() && product_of(database) == DatabaseProduct::postgres)
        note(SourceId::server_log(database));
    for (const auto& observer : {SourceId::server_log(database), SourceId::canary(database)}) {
        if (std::ranges::contains(reports, observer, &Coverage::observer)) note(observer);
    }
    return refusals_of(run_.history, database);
}

Known<Samples<Transactions>> Evidence::transactions(const std::string& database) {
    return samples<Transactions>(SourceId::postgres(database), [&](const auto& second) {
        return second.database == database && whole_.contains(second.at);
    });
}

Known<Samples<PoolerState>> Evidence::pooler(const std::string& database) {
    return samples<PoolerState>(SourceId::pooler(database),
                                [&](const auto& state) { return state.database == database && state.at <= whole_.to; });
}

Known<Samples<QueryCount>> Evidence::counts(const std::string& database, const std::string& query) {
    return samples<QueryCount>(SourceId::count(database, query),
                               [&](const auto& count) { return count.database == database && count.query == query; });
}

Known<Samples<RedisState>> Evidence::redis(const std::string& name) {
    auto states = samples<RedisState>(SourceId::redis(name),
                                      [&](const auto& state) { return state.name == name && state.at <= whole_.to; });
    if (states) return states;
    return unseen(name + " was never seen.", "See that its URL is right, and that the login may run INFO.",
                  "observer_blind");
}

Known<Samples<WatchedKeys>> Evidence::keys(const std::string& redis, const std::string& pattern) {
    const auto source = SourceId::keys(redis, pattern);
    return samples<WatchedKeys>(source, [&](const auto& tally) { return tally.observer == source; });
}

Known<Samples<Reconciled>> Evidence::output(const SourceId& source) {
    return samples<Reconciled>(source, [&](const auto& tally) { return tally.output == source; });
}

Known<Series> Evidence::gauge(const Gauge& gauge) {
    const auto source = gauge.observer();
    const auto found = samples<GaugeSample>(
        source, [&](const auto& sample) { return sample.gauge == source && sample.at <= whole_.to; });
    if (!found) return std::unexpected(found.error());
    Series series;
    for (const auto* sample : *found) series.add(sample->at, sample->value);
    return from_the_start(std::move(series), source.name());
}

Known<Backlog> Evidence::backlog(const std::string& group, const std::string& topic) {
    note(SourceId::lag(group, topic));
    auto found = backlog_of(run_.history, group, topic);
    if (!found.lags.empty() && found.lags.back().produced > 0) return found;
    return unseen(fmt::format("no message was seen to reach {} during the run.", topic),
                  "See that the topic's name is right, and that a load writes to it.", "no_messages");
}

Drain Evidence::drain(const Backlog& backlog, const std::string& topic) {
    note(any_agent);
    return drain_of(run_, backlog, topic);
}

std::vector<Span> Evidence::busy_spans(const Backlog& backlog, const std::string& topic) {
    std::vector<Span> moments;
    const auto& lags = backlog.lags;
    for (std::size_t index = 1; index < lags.size(); ++index) {
        const auto& before = lags[index - 1];
        if (before.messages > 0) moments.push_back({before.at, lags[index].at});
        if (before.messages == 0 && lags[index].produced > before.produced)
            moments.push_back({lags[index].at, lags[index].at});
    }
    auto busy = facts::busy_spans(std::move(moments));
    bool ours = false;
    for (const auto& [name, settings] : scenario().load) {
        if (!settings.kafka || settings.kafka->topic != topic) continue;
        ours = true;
        if (const auto seconds = load(name)) busy.append_range(facts::busy_spans(*seconds));
    }
    // What the application writes cannot be seen to arrive while its broker restarts.
    if (!ours) busy.append_range(planned_outages(run_.history, ObjectRef::kafka()));
    return busy;
}

Known<Work> Evidence::work(const WorkSource& source) {
    Work found;
    if (!source.group.empty()) {
        const auto lags = samples<LagSample>(SourceId::lag(source.group, source.topic), [&](const auto& sample) {
            return sample.group == source.group && sample.topic == source.topic;
        });
        if (!lags) return std::unexpected(lags.error());
        found = work_by_commits(*lags);
    }
    for (const auto& [figure, series] :
         {std::pair(&source.completed, &found.done), {&source.backlog, &found.waiting}}) {
        if (!*figure) continue;
        auto read = gauge(**figure);
        if (!read) return std::unexpected(read.error());
        *series = std::move(*read);
    }
    if (found.done.empty() || found.waiting.empty())
        return unseen("what is done and what waits are not both watched.", "Give `completed` and `backlog`.");
    return found;
}

std::optional<Duration> Evidence::last_look(const SourceId& observer) const {
    return facts::last_look(run_.history, observer);
}

std::optional<Doubt> Evidence::blindness(const SourceId& observer) const {
    return facts::blindness(run_.history, observer);
}

// What was read

bool Evidence::needed(const Timed<Gap>& gap) const {
    if (gap.from > judged_.to) return false;
    // A watch lists again after its gap. An observer records only changes, so one that was lost is missed for good.
    const bool overlaps = gap.at >= judged_.from;
    const auto run_by_an_agent = [](const SourceId& source) {
        return source.is_observer() && source.kind != SourceKind::server_log;
    };
    if (gap.of.kind == SourceKind::cli) return true;
    if (gap.of.kind != SourceKind::agent) return overlaps && sources_.contains(gap.of);
    return (overlaps && sources_.contains(any_agent)) || std::ranges::any_of(sources_, run_by_an_agent);
}

std::optional<Doubt> Evidence::doubt() const {
    for (const auto& gap : run_.history.all<Gap>()) {
        if (needed(gap)) return events_lost(run_.history, gap);
    }
    for (const auto& source : sources_ | std::views::filter(&SourceId::is_observer)) {
        if (auto blind = blindness(source)) return blind;
    }
    return doubts_.empty() ? std::nullopt : std::optional(doubts_.front());
}

}  // namespace peakproof
