#include "forecast/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "forecast/fault_player.hpp"
#include "forecast/offered_load.hpp"
#include "forecast/replay.hpp"
#include "forecast/topic.hpp"

namespace peakproof::forecast {
namespace {

constexpr int steps_a_second = 4;
constexpr Duration least_aftermath = 3s;  ///< As in a real run.
constexpr Duration quiet_at_the_end = 5s;
/// Past this many readings of pods or partitions, they are taken less often.
constexpr std::int64_t most_readings = 100'000;
/// The diagnosis looks at the start of each harm, which is therefore read every second.
constexpr std::int64_t overloaded_seconds_read = 40;
constexpr Duration start_of_fault = 20s;
constexpr std::int64_t long_report_seconds = 10;  ///< Between observers' reports, in a load of over ten minutes.

class Simulation {
public:
    Simulation(const Plan& plan, const Calibration& calibration, const World& world)
        : plan_(plan), calibration_(calibration), world_(world) {
        for (const auto& budget : plan.budgets) recording_.add(now_, budget);
        for (const auto& setting : plan.settings) recording_.add(now_, setting);
        recording_.add(now_, PhaseBegan{Phase::rest});
        for (const auto& [name, load] : scenario_.load) {
            const auto& offered =
                loads_.try_emplace(name, OfferedLoad(load.plan, plan.multiple, plan.lasts)).first->second.offered;
            fixed_length_ = std::max(fixed_length_, offered.fixed_length());
            open_ended_ = open_ended_ || offered.open_ended();
        }
        std::int64_t most_pods = 0;
        for (const auto& [name, workload] : calibration.workloads) {
            tiers_.emplace_back(name, workload, around_);
            most_pods += plan.workloads.at(name).most_pods();
        }
        for (const auto& name : std::views::keys(calibration.databases))
            databases_.try_emplace(name, name, calibration, tiers_, around_);
        for (const auto& [name, queue] : calibration.queues) {
            const auto workers = std::ranges::find(tiers_, queue.workers, &Tier::name);
            if (workers == tiers_.end() || queue.partitions == 0) continue;
            const auto count = plan.partitions_of(name.second, queue.partitions);
            topics_.try_emplace(name, name, queue, count, *workers, world);
            all_partitions_ += count;
        }
        read_pods_every_ = 1 + (most_pods * (fixed_length_ / 1s) / most_readings);
        read_lag_every_ = 1 + (all_partitions_ * (fixed_length_ / 1s) / most_readings);
    }

    Simulated play() && {
        for (; now_ < 0s; now_ += 1s) observe();
        recording_.add(now_, PhaseBegan{Phase::load});
        while (!released()) play_second(true);
        for (const auto& name : std::views::keys(loads_)) {
            for (std::int64_t agent = 0; agent < scenario_.agents; ++agent) recording_.add(now_, LoadEnded{name, true});
        }
        recording_.add(now_, PhaseBegan{Phase::drain});
        const auto deadline = now_ + scenario_.needs.drain;
        while (now_ < deadline && !drained()) play_second(false);
        for (const auto end = now_ + (topics_.empty() ? 0s : quiet_at_the_end); now_ < end;) play_second(false);
        recording_.add(now_, PhaseBegan{Phase::cleanup});
        recording_.add(now_, RunEnded{});
        return results();
    }

private:
    struct LoadState {
        OfferedLoad offered;
        double due = 0;  ///< In all so far, of which whole requests have been sent.
        double now = 0;  ///< In this second.
    };

    bool released() const {
        const auto faults_ended = faults_.all_ended();
        return faults_ended && now_ >= fixed_length_ &&
               (!open_ended_ || now_ >= *faults_ended + std::max(least_aftermath, scenario_.needs.after_faults));
    }

    bool drained() const {
        const auto has_scaled_in = [&](const Tier& tier) {
            const auto& autoscaler = plan_.workloads.at(tier.name()).autoscaler;
            return !scenario_.needs.scale_in.contains(tier.name()) || !autoscaler ||
                   tier.deployment().pods().size() == static_cast<std::size_t>(autoscaler->min);
        };
        return std::ranges::all_of(std::views::values(topics_), [](const Topic& topic) { return topic.lag() < 1; }) &&
               std::ranges::all_of(tiers_, has_scaled_in);
    }

    double lag_for(const MetricPlan& metric) const {
        const auto topic = topics_.find({metric.group, metric.topic});
        if (topic == topics_.end()) return 0;
        const auto partitions = static_cast<double>(topic->second.partitions());
        const double lag = topic->second.lag();
        return metric.capped_by_partitions && std::floor(lag / metric.target) > partitions ? partitions * metric.target
                                                                                           : lag;
    }

    void play_second(bool under_load) {
        const auto start = now_;
        for (int step = 0; step < steps_a_second; ++step, now_ += Duration(1s) / steps_a_second) {
            cluster_.advance(now_);
            faults_.advance(!open_ended_ && now_ >= fixed_length_);
            std::int64_t waiting = 0;
            for (auto& tier : tiers_) {
                tier.advance();
                waiting += tier.deployment().count(ModelPod::Stage::waiting);
            }
            cluster_.order_nodes(waiting);
            for (auto& database : std::views::values(databases_)) database.advance();
        }
        for (auto& load : std::views::values(loads_)) load.now = under_load ? load.offered.due(start) : 0;
        serve_requests();
        for (auto& [name, topic] : topics_) topic.advance(messages_to(name.second));
        for (auto& [name, load] : loads_) {
            if (under_load) record_load(name, load, start);
        }
        observe();
    }

    double messages_to(const std::string& topic) const {
        double messages = 0;
        for (const auto& [name, load] : scenario_.load)
            messages += load.kafka && load.kafka->topic == topic ? loads_.at(name).now : 0;
        return messages;
    }

    // Each workload is a fluid queue, from which a request drops once it would wait for longer than its time-out.
    void serve_requests() {
        for (auto& tier : tiers_) {
            if (tier.measured().consumes) continue;
            double asked = 0;
            Duration timeout{};
            for (const auto& load : tier.measured().loads) {
                asked += loads_.at(load).now;
                timeout = std::max(timeout, scenario_.load.at(load).http->timeout);
            }
            auto& queue = queues_[tier.name()];
            const auto ready = static_cast<double>(tier.deployment().ready());
            const double capacity = ready > 0 ? ready * tier.capacity_each() : 0;
            const double done = std::min(queue.waiting + asked, capacity);
            const double left = queue.waiting + asked - done;
            const auto& measured = tier.measured();
            const auto held_at_most = ready * static_cast<double>(measured.full.in_hand + measured.full.unread);
            queue.waiting = std::min(left, measured.sheds ? held_at_most : capacity * to_seconds(timeout));
            queue.effect = {queue.waiting > 0 ? from_seconds(queue.waiting / capacity) : 0s,
                            asked > 0 ? std::min(1.0, (left - queue.waiting) / asked) : 0, timeout, measured.sheds};
            queue.use = tier.measured().proven > 0 ? asked / std::max(1.0, ready) / tier.measured().proven : 0;
            busiest_ = std::max(busiest_, queue.use);
            if (measured.saturated) strain_ = std::max(strain_, queue.use);
            tier.work(asked, done);
        }
    }

    void record_load(const std::string& name, LoadState& load, Duration start) {
        const auto before = std::floor(load.due);
        load.due += load.now;
        const auto count = std::llround(std::floor(load.due) - before);
        if (!load.offered.open_ended() && start >= load.offered.fixed_length()) return;
        Queueing queueing;
        double use = 0;
        for (const auto& tier : tiers_) {
            if (!tier.measured().loads.contains(name)) continue;
            const auto& queue = queues_.at(tier.name());
            queueing = {queueing.wait + queue.effect.wait, std::max(queueing.lost, queue.effect.lost),
                        queue.effect.timeout, queueing.sheds || (queue.effect.sheds && queue.effect.lost > 0)};
            use = std::max(use, queue.use);
        }
        for (auto& window : windows_like(answers_for(name, use), count, queueing)) {
            window.load = name;
            window.start = start + Recording::lead_in;
            recording_.add(now_, std::move(window));
        }
    }

    const MeasuredSecond& answers_for(const std::string& load, double use) {
        static const MeasuredSecond at_once{0, {{"", 1, {}, 0, {{1, 1ms}}}}};
        if (!calibration_.loads.contains(load)) return at_once;
        const auto& measured = calibration_.loads.at(load);
        for (const auto& [fault, since] : faults_.in_force() | std::views::reverse) {
            if (const auto seconds = measured.in_fault.find(fault); seconds != measured.in_fault.end())
                return seconds->second[static_cast<std::size_t>(since / 1s) % seconds->second.size()];
        }
        return measured.calm.empty() ? at_once : second_like(measured.calm, use, random_);
    }

    void observe() {
        const auto second = now_ / 1s;
        const bool overloaded =
            std::ranges::any_of(std::views::values(queues_), [](const Queue& queue) { return queue.waiting > 0; });
        const bool fault_is_new = std::ranges::any_of(std::views::values(faults_.in_force()),
                                                      [](Duration since) { return since <= start_of_fault; });
        const bool closely =
            second <= 0 || fault_is_new || (overloaded && overloaded_seconds_++ < overloaded_seconds_read);
        if (closely || second % read_pods_every_ == 0) {
            for (auto& tier : tiers_)
                tier.record_use(1s, queues_.contains(tier.name()) ? queues_.at(tier.name()).waiting : 0);
        }
        for (auto& topic : std::views::values(topics_)) {
            if (second > 0 && now_ < fixed_length_ && second % read_lag_every_ != 0 && !topic.has_moved()) continue;
            recording_.add(now_, topic.sample());
            for (const auto& [database, query] : scenario_.needs.counts)
                recording_.add(now_, QueryCount{database, query, std::llround(topic.committed())});
        }
        const auto last_long_report = fixed_length_ / 1s / long_report_seconds * long_report_seconds;
        const auto interval = fixed_length_ > 10min && second <= last_long_report ? long_report_seconds : 1;
        if (second % interval != 0) return;
        for (const auto& observer : calibration_.observers)
            recording_.add(now_, Coverage{observer, interval * 1s, 1, interval * 1s});
    }

    Simulated results() {
        Simulated run{.records = std::move(recording_.records),
                      .strain = strain_,
                      .busiest = busiest_,
                      .fault_starts = faults_.starts(),
                      .length = now_};
        for (const auto& [name, database] : databases_) {
            run.connections_wanted[name] = database.most_wanted();
            if (database.has_refused()) run.refused_logins.insert(name);
            run.connections_usable[name] = database.usable();
            run.strain = std::max(run.strain, database.tightest());
        }
        // A consumer for each partition, and enough of them for the highest rate of the stages.
        for (const auto& name : std::views::keys(topics_)) {
            auto& workers = *std::ranges::find(tiers_, calibration_.queues.at(name).workers, &Tier::name);
            double rate = 0;
            for (const auto& [load, settings] : scenario_.load)
                rate +=
                    settings.kafka && settings.kafka->topic == name.second ? loads_.at(load).offered.peak_rate() : 0;
            workers.need(rate, rate);
            const double each = std::min(workers.capacity_each(), workers.measured().proven);
            if (each > 0)
                run.partitions_wanted[name.second] = std::max<std::int64_t>(1, std::llround(std::ceil(rate / each)));
        }
        for (const auto& tier : tiers_) run.workloads[tier.name()] = tier.peaks();
        return run;
    }

    struct Queue {
        double waiting = 0;
        double use = 0;
        Queueing effect;
    };

    const Plan& plan_;
    const Calibration& calibration_;
    const World& world_;
    const Scenario& scenario_ = plan_.scenario;
    Duration now_ = -Recording::lead_in;
    Recording recording_;
    Random random_{world_.seed, "answers"};
    Cluster cluster_{scenario_.cluster.new_nodes};
    Tier::Surroundings around_{plan_,      world_, cluster_,
                               recording_, now_,   [this](const MetricPlan& metric) { return lag_for(metric); }};
    std::map<std::string, LoadState> loads_;
    std::list<Tier> tiers_;
    std::map<std::string, Queue> queues_;
    std::map<std::string, DatabaseModel> databases_;
    std::map<Needs::Pair, Topic> topics_;
    FaultPlayer faults_{tiers_, databases_, around_};
    Duration fixed_length_{};
    bool open_ended_ = false;
    std::int64_t all_partitions_ = 0;
    std::int64_t read_pods_every_ = 1;
    std::int64_t read_lag_every_ = 1;
    std::int64_t overloaded_seconds_ = 0;
    double strain_ = 0;
    double busiest_ = 0;
};

}  // namespace

Simulated simulate(const Plan& plan, const Calibration& calibration, const World& world) {
    return Simulation(plan, calibration, world).play();
}

}  // namespace peakproof::forecast
