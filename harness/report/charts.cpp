#include <cmath>

#include <fmt/format.h>

#include "checks/evidence/backlog.hpp"
#include "checks/evidence/connections.hpp"
#include "checks/evidence/containers.hpp"
#include "checks/evidence/load.hpp"
#include "harness/report/formats.hpp"
#include "harness/report/wording.hpp"

namespace peakproof::report {
namespace {

constexpr std::int64_t most_points = 1500;
constexpr std::size_t most_owners = 6;

/// One value a step. Where a step holds several, the worse is kept, so thinning loses no spike.
class Series {
public:
    enum class Keep { highest, lowest };

    Series(Span whole, Duration step, Keep keep)
        : whole_(whole), step_(step), keep_(keep), values_(place_of(whole.to) + 1) {}

    std::size_t place_of(Duration at) const {
        return static_cast<std::size_t>((std::clamp(at, whole_.from, whole_.to) - whole_.from) / step_);
    }

    void put(Duration at, double value) { keep_at(place_of(at), value); }

    /// For a state, which lasts until the next is given.
    void hold(Duration at, std::optional<double> value) {
        at = std::max(at, whole_.from);
        if (held_ && at > since_) {
            for (auto place = place_of(since_); place <= place_of(at - 1us); ++place) keep_at(place, *held_);
        }
        since_ = at;
        held_ = value;
    }

    /// `role` picks the colour and the line.
    json::object finish(const std::string& label, std::string_view role) {
        hold(whole_.to + 1us, std::nullopt);
        json::array values;
        for (const auto& value : values_)
            values.push_back(value ? json::value(std::llround(*value * 1000)) : json::value());
        return {{"label", printable(label)}, {"role", role}, {"thousandths", std::move(values)}};
    }

private:
    void keep_at(std::size_t place, double value) {
        auto& kept = values_[place];
        kept = keep_ == Keep::highest ? std::max(kept.value_or(value), value) : std::min(kept.value_or(value), value);
    }

    Span whole_;
    Duration step_;
    Keep keep_;
    std::vector<std::optional<double>> values_;
    Duration since_{};
    std::optional<double> held_;
};

class Charts {
public:
    Charts(const Run& run, const Verdict& verdict, const Workloads& workloads)
        : run_(run), verdict_(verdict), workloads_(workloads) {}

    json::object draw() {
        for (const auto& [name, load] : run_.scenario.load) {
            if (load.http) traffic(name, true);
        }
        for (const auto& [name, workload] : workloads_) pods(workload);
        containers();
        for (const auto& [name, database] : run_.scenario.databases) connections(name);
        for (const auto& [name, load] : run_.scenario.load) {
            if (load.kafka) traffic(name, false);
        }
        for (const auto& [group, topic] : run_.scenario.needs.lags) lag(group, topic);
        json::array faults;
        for (const auto& fault : verdict_.faults) {
            const auto span = fault_span(run_.history, fault.name);
            if (span)
                faults.push_back(json::object{
                    {"name", printable(fault.name)}, {"from", offset(span->from)}, {"to", offset(span->to)}});
        }
        return {{"step", to_seconds(step_)}, {"faults", faults}, {"charts", std::move(charts_)}};
    }

private:
    json::value offset(Duration at) const { return offset_json(run_.history, at); }
    Series highest() const { return {whole_, step_, Series::Keep::highest}; }
    Series lowest() const { return {whole_, step_, Series::Keep::lowest}; }

    void add(const std::string& title, std::string_view unit, json::array series) {
        charts_.push_back(json::object{{"title", printable(title)}, {"unit", unit}, {"series", std::move(series)}});
    }

    void add_limit(json::array& series, const std::string& label, std::optional<double> seconds, double scale) const {
        if (!seconds) return;
        auto line = lowest();
        line.hold(whole_.from, *seconds * scale);
        series.push_back(line.finish(label, "limit"));
    }

    /// The strictest that any check's exhibit gives.
    template <class Shown>
    std::optional<double> strictest(const auto& limit_of) const {
        std::optional<Duration> least;
        for (const auto& check : verdict_.checks) {
            const auto* shown = std::get_if<Shown>(&check.exhibit);
            if (const auto limit = shown != nullptr ? limit_of(*shown) : std::nullopt)
                least = std::min(least.value_or(*limit), *limit);
        }
        return least.transform(to_seconds);
    }

    void traffic(const std::string& load, bool http) {
        auto offered = highest();
        auto completed = lowest();
        auto failed = highest();
        auto median = highest();
        auto p99 = highest();
        for (const auto& second : load_seconds(run_.history, load)) {
            const auto total = merged({&second, 1});
            const Duration at = second.start + 500ms;
            offered.put(at, static_cast<double>(total.scheduled));
            completed.put(at, static_cast<double>(total.completed));
            failed.put(at, static_cast<double>(total.failed));
            if (total.scheduled == 0) continue;
            median.put(at, to_milliseconds(total.latency.percentile(50)));
            p99.put(at, to_milliseconds(total.latency.percentile(99)));
        }
        add(fmt::format("{}: {} a second", load, http ? "requests" : "messages"), "",
            {offered.finish("offered", "wanted"), completed.finish(http ? "completed" : "delivered", "main"),
             failed.finish("failed", "bad")});
        if (!http) return;
        json::array latency{median.finish("p50", "second"), p99.finish("p99", "main")};
        const auto limit = [&](const LatencyLimit& shown) {
            return shown.load == load ? std::optional(shown.p99) : std::nullopt;
        };
        add_limit(latency, "p99 limit", strictest<LatencyLimit>(limit), 1000);
        add(load + ": latency", "ms", std::move(latency));
    }

    void pods(const Workload& workload) {
        const auto changes = workload.changes(whole_);
        if (changes.size() == 1 && workload.autoscaler.empty()) return;
        auto desired = highest();
        auto running = highest();
        auto ready = lowest();
        auto terminating = highest();
        for (const auto* state : workload.states) {
            desired.hold(state->at, state->desired);
            ready.hold(state->at, state->ready);
        }
        for (const Duration at : changes) {
            const auto census = workload.census(at);
            running.hold(at, census.total());
            terminating.hold(at, census.terminating);
        }
        add(workload.name + ": pods", "",
            {desired.finish("desired", "wanted"), running.finish("running", "second"), ready.finish("Ready", "main"),
             terminating.finish("terminating", "warning")});
    }

    // Only those with a limit, which is what the figures are read against.
    void containers() {
        const auto lives = containers_of(run_.history, workloads_);
        std::map<std::pair<std::string, std::string>, std::vector<const ContainerLife*>> by_container;
        for (const auto& life : lives) {
            if (!life.readings.empty()) by_container[{life.start->workload, life.start->name}].push_back(&life);
        }
        for (const auto& same : std::views::values(by_container)) {
            const auto& container = *same.back()->start;
            if (container.cpu_limit) cpu(container_in_words(container, lives), same);
            if (container.memory_limit) memory(container_in_words(container, lives), same);
        }
    }

    /// The highest of any pod. Each reading stands for the time since the one before.
    Series worst_of(const std::vector<const ContainerLife*>& lives, const auto& figure) const {
        auto series = highest();
        for (const auto* life : lives) {
            for (const auto& [at, used] : life->readings) {
                const std::optional<double> value = used->over > 0s ? std::optional(figure(*used)) : std::nullopt;
                for (auto time = std::min(at, whole_.to); value && time > at - used->over && time >= whole_.from;
                     time -= step_)
                    series.put(time, *value);
            }
        }
        return series;
    }

    void cpu(const std::string& name, const std::vector<const ContainerLife*>& lives) {
        const auto millicores = [](const auto& used) { return 1000 * to_seconds(used.cpu) / to_seconds(used.over); };
        json::array series(1, worst_of(lives, millicores).finish("busiest pod", "main"));
        add_limit(series, "limit", lives.back()->start->cpu_limit, 1000);
        add(name + ": CPU", "m", std::move(series));
        const auto throttled = [](const auto& used) {
            return std::min(100.0, 10.0 * static_cast<double>(used.throttled.value_or(0)) / to_seconds(used.over));
        };
        const auto was_throttled = [](const ContainerLife* life) {
            return std::ranges::any_of(life->readings, [](const auto& reading) { return reading.used->throttled > 0; });
        };
        if (std::ranges::any_of(lives, was_throttled))
            add(name + ": periods throttled", "%",
                json::array(1, worst_of(lives, throttled).finish("worst pod", "warning")));
    }

    void memory(const std::string& name, const std::vector<const ContainerLife*>& lives) {
        constexpr double in_mebibytes = 0x1p-20;
        const auto held = [](const auto& used) { return static_cast<double>(used.working_set) * in_mebibytes; };
        json::array series(1, worst_of(lives, held).finish("fullest pod", "main"));
        add_limit(series, "limit", static_cast<double>(*lives.back()->start->memory_limit), in_mebibytes);
        add(name + ": memory", "MiB", std::move(series));
    }

    // A stack must come from one instant, so each step shows the count in it that was highest.
    std::vector<const ConnectionCount*> fullest_counts(const LimitUsage& usage) const {
        const auto grid = highest();
        std::vector<const ConnectionCount*> fullest(grid.place_of(whole_.to) + 1);
        for (std::size_t index = 0; index < usage.counts.size(); ++index) {
            const auto& count = usage.counts[index];
            const Duration until =
                index + 1 < usage.counts.size() ? std::max(count.at, usage.counts[index + 1].at - 1us) : whole_.to;
            for (auto place = grid.place_of(count.at); place <= grid.place_of(until); ++place) {
                if (fullest[place] == nullptr || count.used > fullest[place]->used) fullest[place] = &count;
            }
        }
        return fullest;
    }

    void connections(const std::string& database) {
        const auto usages = usages_of(run_, workloads_, database);
        if (usages.empty()) return;
        const auto& server = usages.front();
        const auto fullest = fullest_counts(server);
        auto order = std::views::iota(0UZ, server.owners.size()) | std::ranges::to<std::vector>();
        std::ranges::stable_sort(order, std::greater(), [&](std::size_t owner) { return server.owners[owner].peak; });
        json::array series;
        for (std::size_t rank = 0; rank < std::min(order.size(), most_owners); ++rank) {
            const bool rest = rank + 1 == most_owners && order.size() > most_owners;
            auto held = highest();
            for (std::size_t place = 0; place < fullest.size(); ++place) {
                std::int64_t sessions = 0;
                for (const auto owner : std::span(order).subspan(rank, rest ? std::dynamic_extent : 1)) {
                    sessions += owner < fullest[place]->by_owner.size() ? fullest[place]->by_owner[owner] : 0;
                }
                held.put(whole_.from + step_ * static_cast<std::int64_t>(place), static_cast<double>(sessions));
            }
            series.push_back(held.finish(rest ? "others" : server.owners[order[rank]].name, "stack"));
        }
        auto usable = lowest();
        for (const auto& usage : usages) {
            if (!usage.shared) continue;
            for (const auto& period : usage.periods) {
                usable.hold(period.span.from, period.usable);
                usable.hold(period.span.to, std::nullopt);
            }
        }
        series.push_back(usable.finish("usable", "limit"));
        add(database + ": database connections", "", std::move(series));
    }

    void lag(const std::string& group, const std::string& topic) {
        auto age = highest();
        for (const auto& lag : backlog_of(run_.history, group, topic).lags) {
            age.hold(lag.at, lag.known ? std::optional(to_seconds(lag.age)) : std::nullopt);
        }
        json::array series{age.finish("oldest waiting message", "main")};
        const auto limit = [&](const ConsumerLag& shown) {
            return shown.group == group && shown.topic == topic ? shown.limit : std::nullopt;
        };
        add_limit(series, "limit", strictest<ConsumerLag>(limit), 1);
        add(fmt::format("{}: lag on {}", group, topic), "s", std::move(series));
    }

    const Run& run_;
    const Verdict& verdict_;
    const Workloads& workloads_;
    const Span whole_ = timeline(run_.history);
    const Duration step_ = 1s * (whole_.length() / 1s / most_points + 1);
    json::array charts_;
};

}  // namespace

json::object chart_data(const Run& run, const Verdict& verdict, const Workloads& workloads) {
    return Charts(run, verdict, workloads).draw();
}

}  // namespace peakproof::report
