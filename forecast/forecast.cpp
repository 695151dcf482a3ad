#include "forecast/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/ranges.h>

#include "forecast/limits_of_model.hpp"
#include "forecast/pod_costs.hpp"
#include "forecast/simulation.hpp"
#include "forecast/worst_timing.hpp"

namespace peakproof::forecast {
namespace {

/// As measured; then what is hardest on capacity, on connections, and on an autoscaler that must act; then the easiest.
std::vector<World> worlds_from(std::uint64_t seed) {
    return {{0, 0, 0, false, seed},
            {1, 1, 0, true, seed + 1},
            {1, -1, 1, true, seed + 2},
            {-1, 1, 0, true, seed + 3},
            {-1, -1, -1, false, seed + 4}};
}

struct Outlook {
    Simulated run;
    Decision decision = Decision::inconclusive;
    std::string first_problem;
};

class Forecaster {
public:
    Forecaster(Question question, std::span<const Measured> runs)
        : question_(std::move(question)),
          plan_(question_.plan),
          calibration_(calibrate(runs, std::views::keys(plan_.workloads) | std::ranges::to<std::set>())) {
        forecast_.multiple = plan_.multiple;
        forecast_.lasts = plan_.lasts;
        state_limits(forecast_, plan_, calibration_, runs.front());
        const auto& history = runs.front().run.history;
        for (const auto& facts : history.all<ClusterFacts>()) cluster_.differences = facts.differences;
        if (!cluster_.differences.empty()) cluster_.differences.front().insert(0, "it was measured with ");
        routes_.assign(history.all<LoadRouted>().begin(), history.all<LoadRouted>().end());
    }

    Answer answer() && {
        auto records = play_each_world();
        find_breaking_point(worlds_.front());
        records = with_heading(std::move(records));
        return {forecast_, std::move(records)};
    }

    Verdict verdict() && { return verdict_on(play_each_world()); }

private:
    /// Gives the events of the one to show.
    std::vector<Record> play_each_world() {
        const auto fails = [&](const Plan& plan) { return look_at(plan, worlds_.front()).decision == Decision::no_go; };
        if (question_.worst) forecast_.worst = retime_for_the_worst(plan_, calibration_, worlds_.front(), fails);
        std::vector<Outlook> outlooks;
        std::optional<std::size_t> shown;
        for (const auto& world : worlds_) {
            auto& outlook = outlooks.emplace_back(look_at(plan_, world));
            // A NO-GO is shown only if every world has it. A long run's events are large, so only the one shown keeps
            // its own.
            if (!shown || (outlooks[*shown].decision == Decision::no_go && outlook.decision != Decision::no_go)) {
                if (shown) outlooks[*shown].run.records = std::vector<Record>();
                shown = outlooks.size() - 1;
            } else {
                outlook.run.records = std::vector<Record>();
            }
        }
        const auto differs = std::ranges::find_if(
            outlooks, [&](const Outlook& each) { return each.decision != outlooks[*shown].decision; });
        if (differs != outlooks.end() && differs->decision != Decision::go)
            forecast_.unknowns.push_back(unsettled(*differs));
        add_refusals(outlooks);
        add_needs(outlooks);
        return std::move(outlooks[*shown].run.records);
    }

    std::vector<Record> heading() const {
        std::vector<Record> records{{.event = cluster_}, {.event = forecast_}};
        for (const auto& route : routes_) records.push_back({.event = route});
        return records;
    }

    std::vector<Record> with_heading(std::vector<Record> records) const {
        records.insert_range(records.begin(), heading());
        for (auto&& [sequence, record] : std::views::enumerate(records)) {
            record.source = "cli";
            record.sequence = sequence;
        }
        return records;
    }

    Verdict verdict_on(const std::vector<Record>& records) const {
        History history;
        history.header = question_.header;
        const auto add = [&](const Record& record) {
            std::visit([&](const auto& event) { history.add(record.at, event); }, record.event);
        };
        std::ranges::for_each(heading(), add);
        std::ranges::for_each(records, add);
        return judge({plan_.scenario, history});
    }

    Outlook look_at(const Plan& plan, const World& world) const {
        Outlook outlook{simulate(plan, calibration_, world)};
        const auto verdict = verdict_on(outlook.run.records);
        outlook.decision = verdict.decision;
        if (verdict.decision != Decision::go) outlook.first_problem = verdict.checks.front().summary;
        return outlook;
    }

    Forecast::Unknown unsettled(const Outlook& other) const {
        const auto past_proof = [&](const auto& entry) {
            const auto& measured = calibration_.workloads.at(entry.first);
            return measured.saturated || measured.proven <= 0 ? 0 : entry.second.work_each / measured.proven;
        };
        const auto busiest = std::ranges::max_element(other.run.workloads, {}, past_proof);
        if (busiest == other.run.workloads.end() || past_proof(*busiest) < 1 + (measuring_error / 2))
            return {"within_uncertainty",
                    "it is too close to call. With figures that the run also allows: " + other.first_problem,
                    "A real run with these settings would settle it."};
        const auto& [name, peaks] = *busiest;
        const auto& measured = calibration_.workloads.at(name);
        if (measured.consumes) {
            return {"past_what_was_measured",
                    fmt::format("a pod of {} was seen to do {:.3g} messages a second, and may have to do more.", name,
                                measured.proven),
                    "Run with a burst that leaves a backlog for 10 s, and forecast from that run."};
        }
        return {"past_what_was_measured",
                fmt::format("a pod of {} would get {:.3g} requests a second, and was seen to serve {:.3g}.", name,
                            peaks.work_each, measured.proven),
                fmt::format("Give it more pods, or have them come sooner. Or run `peakproof headroom` up to {:.2g} "
                            "times the run's load, and "
                            "forecast from its folder.",
                            std::ceil(10 * past_proof(*busiest)) / 10)};
    }

    // In the model a pod that is refused a connection serves as well as any other.
    void add_refusals(const std::vector<Outlook>& outlooks) {
        std::set<std::string> databases;
        for (const auto& outlook : outlooks) {
            if (outlook.decision == Decision::go) databases.insert_range(outlook.run.refused_logins);
        }
        for (const auto& name : databases)
            forecast_.unknowns.push_back(
                {"not_modelled",
                 fmt::format("{} would refuse logins, and the model cannot tell what pods do then.", name),
                 "Make the pools fit, or run the scenario with these settings."});
    }

    void add_needs(const std::vector<Outlook>& outlooks) {
        const auto add = [&](std::string what, const std::string& of, std::optional<double> available,
                             const auto& figure) {
            const auto [least, most] = std::ranges::minmax(outlooks | std::views::transform([&](const Outlook& each) {
                                                               return static_cast<double>(figure(each.run));
                                                           }));
            if (most > 0) forecast_.needs.push_back({std::move(what), of, least, most, available});
        };
        for (const auto& [name, workload] : calibration_.workloads) {
            if (workload.loads.empty() && !workload.consumes) continue;
            add("pods", name, plan_.workloads.at(name).most_pods(),
                [&](const Simulated& run) { return run.workloads.at(name).pods_wanted; });
            add("cores", name, {}, [&](const Simulated& run) { return run.workloads.at(name).cores; });
        }
        for (const auto& [name, usable] : outlooks.front().run.connections_usable)
            add("connections", name, usable, [&](const Simulated& run) { return run.connections_wanted.at(name); });
        for (const auto& [queue, measured] : calibration_.queues) {
            const auto& topic = queue.second;
            if (!outlooks.front().run.partitions_wanted.contains(topic)) continue;
            add("partitions", topic, plan_.partitions_of(topic, measured.partitions),
                [&](const Simulated& run) { return run.partitions_wanted.at(topic); });
        }
    }

    // Only a limit that is known can give way in this world, so the true multiple may be lower.
    void find_breaking_point(const World& world) {
        constexpr double widest = 16;
        constexpr int halvings = 6;
        auto plan = plan_;
        plan.lasts.reset();
        const auto gives_way = [&](double multiple) {
            plan.multiple = multiple;
            const auto outlook = look_at(plan, world);
            if (outlook.decision == Decision::no_go) forecast_.gives_way = {multiple, outlook.first_problem};
            return outlook.decision == Decision::no_go;
        };
        const bool fails_now = gives_way(plan_.multiple);
        double holds = fails_now ? plan_.multiple / (widest * widest) : plan_.multiple;
        double fails = fails_now ? plan_.multiple : plan_.multiple * widest;
        if (!fails_now && !gives_way(fails)) return;
        bool has_held = !fails_now;
        for (int step = 0; step < halvings + (fails_now ? 1 : 0); ++step) {
            const double middle = std::sqrt(holds * fails);
            const bool failed = gives_way(middle);
            (failed ? fails : holds) = middle;
            has_held = has_held || !failed;
        }
        if (!has_held) forecast_.gives_way.reset();  // Then it is not the load that breaks it.
    }

    Question question_;
    Plan& plan_;
    Calibration calibration_;
    std::vector<World> worlds_ = worlds_from(question_.header.seed);
    Forecast forecast_;
    ClusterFacts cluster_{.kind = "model"};
    std::vector<LoadRouted> routes_;
};

}  // namespace

Answer make_forecast(Question question, std::span<const Measured> runs) {
    return Forecaster(std::move(question), runs).answer();
}

Verdict likely_verdict(Question question, std::span<const Measured> runs) {
    return Forecaster(std::move(question), runs).verdict();
}

}  // namespace peakproof::forecast
