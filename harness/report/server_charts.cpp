#include <ranges>

#include "checks/evidence/connections.hpp"
#include "harness/report/charts.hpp"

namespace peakproof::report {
namespace {

constexpr std::size_t most_owners = 6;
constexpr std::size_t longest_query_shown = 60;

// A stack must come from one instant, so each step shows the count in it that was highest.
std::vector<const ConnectionCount*> fullest_counts(const ChartSheet& sheet, const LimitUsage& usage) {
    const auto grid = sheet.highest();
    std::vector<const ConnectionCount*> fullest(grid.place_of(sheet.whole.to) + 1);
    for (std::size_t index = 0; index < usage.counts.size(); ++index) {
        const auto& count = usage.counts[index];
        const Duration until =
            index + 1 < usage.counts.size() ? std::max(count.at, usage.counts[index + 1].at - 1us) : sheet.whole.to;
        for (auto place = grid.place_of(count.at); place <= grid.place_of(until); ++place) {
            if (fullest[place] == nullptr || count.used > fullest[place]->used) fullest[place] = &count;
        }
    }
    return fullest;
}

void draw_connections(ChartSheet& sheet, const Run& run, const Workloads& workloads, const std::string& database) {
    const auto usages = usages_of(run, workloads, database);
    if (usages.empty()) return;
    const auto& server = usages.front();
    const auto fullest = fullest_counts(sheet, server);
    auto order = std::views::iota(0UZ, server.owners.size()) | std::ranges::to<std::vector>();
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t owner) { return server.owners[owner].peak; });
    json::array series;
    for (std::size_t rank = 0; rank < std::min(order.size(), most_owners); ++rank) {
        const bool rest = rank + 1 == most_owners && order.size() > most_owners;
        auto held = sheet.highest();
        for (std::size_t place = 0; place < fullest.size(); ++place) {
            std::int64_t sessions = 0;
            for (const auto owner : std::span(order).subspan(rank, rest ? std::dynamic_extent : 1)) {
                sessions += owner < fullest[place]->by_owner.size() ? fullest[place]->by_owner[owner] : 0;
            }
            held.put(sheet.whole.from + sheet.step * static_cast<std::int64_t>(place), static_cast<double>(sessions));
        }
        series.push_back(held.finish(rest ? "others" : server.owners[order[rank]].name, "stack"));
    }
    auto usable = sheet.lowest();
    for (const auto& usage : usages) {
        if (!usage.shared) continue;
        for (const auto& period : usage.periods) {
            usable.hold(period.span.from, period.usable);
            usable.hold(period.span.to, std::nullopt);
        }
    }
    series.push_back(usable.finish("usable", "limit"));
    sheet.add({ChartKey::Kind::connections, database}, database + ": database connections", "", std::move(series));
}

void draw_sessions(ChartSheet& sheet, const History& history, const std::string& database) {
    auto busy = sheet.highest();
    auto idle = sheet.highest();
    auto locked = sheet.highest();
    double most = 0;
    Duration before = sheet.whole.from;
    for (const auto& second : history.all<Transactions>()) {
        if (second.database != database || !sheet.whole.contains(second.at)) continue;
        // Each is a mean of ten samples, which a slow server takes longer to give.
        constexpr Duration longest_mean = 10s;
        const Span span{std::max(std::exchange(before, second.at), second.at - longest_mean), second.at};
        busy.put_over(span, second.busy);
        idle.put_over(span, second.idle);
        locked.put_over(span, second.locked);
        most = std::max(most, second.busy);
    }
    // Below one session at work, nothing waited for the database.
    if (most < 1) return;
    sheet.add({ChartKey::Kind::sessions, database}, database + ": sessions at work", "",
              {busy.finish("all", "main"), idle.finish("idle in a transaction", "warning"),
               locked.finish("waiting for a lock", "bad")});
}

void draw_pooler(ChartSheet& sheet, const History& history, const std::string& database) {
    auto waiting = sheet.highest();
    auto servers = sheet.highest();
    bool seen = false;
    for (const auto& state : history.all<PoolerState>()) {
        if (state.database != database) continue;
        waiting.hold(state.at, state.waiting);
        servers.hold(state.at, state.server_connections);
        seen = true;
    }
    if (seen)
        sheet.add(ChartKey::seen_by(SourceId::pooler(database)), database + ": PgBouncer", "",
                  {servers.finish("server connections", "main"), waiting.finish("clients waiting", "bad")});
}

void draw_redis(ChartSheet& sheet, const History& history, const std::string& name) {
    auto used = sheet.highest();
    std::optional<std::int64_t> limit;
    for (const auto& state : history.all<RedisState>()) {
        if (state.name != name) continue;
        used.hold(state.at, static_cast<double>(state.used) * in_mebibytes);
        limit = state.limit;
    }
    if (!limit) return;
    json::array series(1, used.finish("used", "main"));
    if (*limit > 0) sheet.add_limit(series, "maxmemory", static_cast<double>(*limit), in_mebibytes);
    sheet.add(ChartKey::seen_by(SourceId::redis(name)), name + ": Redis's memory", "MiB", std::move(series));
}

void draw_gateway(ChartSheet& sheet, const History& history, const std::string& service) {
    auto passed = sheet.highest();
    auto rejected = sheet.highest();
    auto connections = sheet.highest();
    for (const auto& window : history.all<GatewayWindow>()) {
        if (window.service != service) continue;
        const Span span{window.at - 1s, window.at};
        passed.put_over(span, static_cast<double>(window.passed));
        rejected.put_over(span, static_cast<double>(window.rejected));
        connections.put_over(span, static_cast<double>(window.connections));
    }
    sheet.add(ChartKey::seen_by(SourceId::gateway(service)), service + ": calls a second", "",
              {passed.finish("passed", "main"), rejected.finish("rejected", "bad"),
               connections.finish("new connections", "second")});
}

void draw_gauges(ChartSheet& sheet, const History& history) {
    std::map<SourceId, ChartLine> lines;
    for (const auto& sample : history.all<GaugeSample>()) {
        if (!lines.contains(sample.gauge)) lines.emplace(sample.gauge, sheet.highest());
        lines.at(sample.gauge).hold(sample.at, sample.value);
    }
    for (auto& [gauge, line] : lines) {
        const bool cut = gauge.what.size() > longest_query_shown;
        sheet.add(ChartKey::seen_by(gauge),
                  gauge.target.name + ": " + gauge.what.substr(0, longest_query_shown) + (cut ? "…" : ""), "",
                  json::array(1, line.finish("value", "main")));
    }
}

}  // namespace

void draw_servers(ChartSheet& sheet, const Run& run, const Workloads& workloads) {
    for (const auto& database : std::views::keys(run.scenario.databases)) {
        draw_connections(sheet, run, workloads, database);
        draw_sessions(sheet, run.history, database);
        draw_pooler(sheet, run.history, database);
    }
    for (const auto& name : std::views::keys(run.scenario.redis)) draw_redis(sheet, run.history, name);
    for (const auto& service : run.scenario.needs.counted_calls) draw_gateway(sheet, run.history, service);
    draw_gauges(sheet, run.history);
}

}  // namespace peakproof::report
