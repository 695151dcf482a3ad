#include "model/history/record_json.hpp"

#include <algorithm>
#include <array>

#include <boost/mp11/algorithm.hpp>
#include <fmt/format.h>

namespace peakproof {
namespace {

// In the order of Event's alternatives.
constexpr auto type_names = std::to_array<std::string_view>({"phase",
                                                             "cluster",
                                                             "run_ended",
                                                             "clock_offset",
                                                             "gap",
                                                             "coverage",
                                                             "host",
                                                             "load_window",
                                                             "pod_traffic",
                                                             "load_ended",
                                                             "fault",
                                                             "planned_outage",
                                                             "gateway_window",
                                                             "pod",
                                                             "workload",
                                                             "autoscaler",
                                                             "endpoint",
                                                             "cluster_event",
                                                             "pod_log",
                                                             "database_limits",
                                                             "connections",
                                                             "connections_busy",
                                                             "logins_refused",
                                                             "query_count",
                                                             "lag",
                                                             "predicted_budget",
                                                             "drift",
                                                             "reconciled",
                                                             "redis",
                                                             "transactions",
                                                             "pooler",
                                                             "watched_keys",
                                                             "gauge",
                                                             "gateway_placed",
                                                             "outside_call",
                                                             "job_left_running",
                                                             "rehearsed",
                                                             "container_started",
                                                             "container_ended",
                                                             "container_usage",
                                                             "database_used",
                                                             "pod_sockets",
                                                             "stated_setting",
                                                             "load_routed",
                                                             "pod_kept",
                                                             "scale_model",
                                                             "forecast"});
static_assert(type_names.size() == std::variant_size_v<Event>);

}  // namespace

std::string_view event_name(std::size_t index) {
    return type_names.at(index);
}

json::object encode_record(const Record& record) {
    json::object stored{{"at", record.at.count()},
                        {"source", record.source},
                        {"seq", record.sequence},
                        {"type", event_name(record.event.index())}};
    stored["data"] = std::visit([](const auto& event) { return to_json(event); }, record.event);
    return stored;
}

Record decode_record(const json::value& stored) {
    const std::string_view type = stored.at("type").as_string();
    const auto index = static_cast<std::size_t>(std::ranges::find(type_names, type) - type_names.begin());
    if (index == type_names.size())
        throw std::runtime_error(fmt::format("unknown event '{}'; a newer peakproof may read it", type));
    Record record{from_json<Duration>(stored.at("at")), from_json<std::string>(stored.at("source")),
                  stored.at("seq").as_int64()};
    boost::mp11::mp_with_index<type_names.size()>(index, [&](auto alternative) {
        record.event.emplace<alternative>(from_json<std::variant_alternative_t<alternative, Event>>(stored.at("data")));
    });
    return record;
}

}  // namespace peakproof
