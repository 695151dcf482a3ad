#include "harness/agent/remote.hpp"

#include <fmt/format.h>

#include "model/history/record_json.hpp"
#include "model/scenario/namespaces.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration fetch_every = 500ms;
/// The pause doubles from this, since the load waits for the observers' first reports.
constexpr Duration first_fetch_after = fetch_every / 8;
constexpr int clock_readings = 7;

}  // namespace

json::value PodLine::call(const std::string& name, const json::value& arguments, Duration timeout) const {
    const auto response = cluster.send(
        {.method = "POST",
         .url = kube::namespaced_path("v1", name_space, fmt::format("pods/{}:{}/proxy/{}", pod, port, name)),
         .headers = {{token_header, token}, {"content-type", "application/json"}},
         .body = json::serialize(arguments),
         .timeout = timeout});
    if (response.status == 500) throw kube::ApiError(response.status, response.body);
    kube::require_ok(response, fmt::format("calling the pod {}", pod));
    return json::parse(response.body, {}, {.allow_invalid_utf8 = true});
}

EventSource::EventSource(PodLine line, std::string name, RunLog& log, std::function<void(const std::string&)> on_lost)
    : line_(std::move(line)), name_(std::move(name)), log_(log), on_lost_(std::move(on_lost)), last_fetch_(log.now()) {
    line_.call("move-clock", to_json(measure_clock().offset));
    log_.record(measure_clock());
    thread_ = std::jthread([this](const std::stop_token& stop) { relay(stop); });
}

// The quickest round trip leaves the least doubt about when the pod read its clock.
ClockOffset EventSource::measure_clock() const {
    ClockOffset best{.of = name_, .uncertainty = Duration::max()};
    for (int reading = 0; reading < clock_readings; ++reading) {
        const auto asked = log_.now();
        const auto theirs = from_json<Duration>(line_.call("clock"));
        const auto one_way = (log_.now() - asked) / 2;
        if (one_way < best.uncertainty) best = {name_, theirs - (asked + one_way), one_way};
    }
    return best;
}

bool EventSource::fetch() {
    const auto records = line_.call("events", cursor_, 5s);
    for (const auto& stored : records.as_array()) {
        const auto record = decode_record(stored);
        cursor_ = record.sequence + 1;
        log_.relay(record);
    }
    last_fetch_ = log_.now();
    return !records.as_array().empty();
}

// A container that restarted has lost its clock and its events, though its pod lives on.
bool EventSource::seems_alive() const {
    return log_.read([&](const Latest& latest) {
        return std::ranges::any_of(latest.pods, [&](const auto& entry) {
            const PodState& pod = entry.second;
            return locate(pod.name, line_.name_space) == NamespacedName{line_.name_space, line_.pod} &&
                   !pod.terminating && !pod.down && pod.restarts == 0;
        });
    });
}

void EventSource::relay(const std::stop_token& stop) {
    for (auto pause = first_fetch_after; sleep_for(pause, stop); pause = std::min(2 * pause, fetch_every)) {
        if (!seems_alive()) return give_up(fmt::format("the pod {} was deleted or died", line_.pod));
        try {
            fetch();
        } catch (const std::exception& error) {
            if (log_.now() - last_fetch_ > heartbeat_timeout) return give_up(error.what());
        }
    }
}

void EventSource::give_up(const std::string& reason) {
    lost_ = true;
    log_.record(Gap{SourceId::recorder(name_), last_fetch_, reason});
    on_lost_(fmt::format("{} was lost: {}", name_, reason));
}

void EventSource::finish() {
    thread_ = {};
    try {
        if (lost_) return;
        while (fetch()) continue;
        log_.record(measure_clock());
    } catch (const std::exception& error) {
        give_up(error.what());
    }
}

}  // namespace peakproof
