#include "kind-cluster/metrics/scalers.hpp"

#include <thread>

#include <fmt/format.h>

#include "clients/gauge_reader.hpp"
#include "clients/lag_reader.hpp"
#include "kind-cluster/metrics/cron.hpp"
#include "kind-cluster/metrics/scaler_rules.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::metrics {
namespace {

GaugeReader reader_of(const ScalerTrigger& trigger, const std::string& domain) {
    if (trigger.gauge) return read_gauge(*trigger.gauge, domain);
    if (const auto& cron = trigger.cron) {
        return [cron = *cron, start = CronSchedule(cron->start), end = CronSchedule(cron->end)] {
            return within_schedule(start, end, cron.timezone, std::chrono::system_clock::now())
                       ? static_cast<double>(cron.replicas)
                       : 0;
        };
    }
    auto lag = std::make_unique<kafka::LagReader>(kafka::Settings{trigger.kafka->brokers},
                                                  kafka::LagQuery{trigger.kafka->group, trigger.kafka->topic, domain});
    return [trigger, lag = std::move(lag)] { return reported_lag(trigger, lag->read()); };
}

}  // namespace

class Scalers::Running {
public:
    Running(kube::Client client, const std::string& name_space, Scaler scaler)
        : client_(std::move(client)),
          scaler_(std::move(scaler)),
          scale_path_(kube::namespaced_path("apps/v1", name_space, scaler_.workload + "/scale")) {
        for (const auto& trigger : scaler_.triggers) readers_[trigger.metric] = reader_of(trigger, name_space + ".svc");
        thread_ = std::jthread([this](const std::stop_token& stop) { keep_polling(stop); });
    }

    double read(const std::string& metric) {
        const std::scoped_lock lock(mutex_);
        if (!readers_.contains(metric)) throw kube::ApiError(404, "the ScaledObject has no trigger " + metric);
        return readers_.at(metric)();
    }

private:
    // A trigger that cannot be read is never taken for an idle one.
    void keep_polling(const std::stop_token& stop) {
        Activation activation;
        for (Duration pause{}; sleep_for(pause, stop);) {
            try {
                const bool active = std::ranges::any_of(
                    scaler_.triggers, [&](const auto& trigger) { return read(trigger.metric) > trigger.activation; });
                const auto replicas = integer_at(client_.get(scale_path_), "/spec/replicas").value_or(0);
                if (const auto wanted = activation.poll(scaler_, active, replicas, Clock::now()))
                    client_.patch(scale_path_, kube::Patch::merge, {{"spec", {{"replicas", *wanted}}}});
                pause = scaler_.polling_interval;
            } catch (const std::exception& error) {
                fmt::println(stderr, "cannot poll for {}: {}", scale_path_, error.what());
                pause = 1s;
            }
        }
    }

    kube::Client client_;
    Scaler scaler_;
    std::string scale_path_;
    std::mutex mutex_;
    std::map<std::string, GaugeReader> readers_;
    std::jthread thread_;
};

Scalers::Scalers(const kube::Client& client)
    : watch_(client, fmt::format("/api/v1/secrets?labelSelector={}", http::url_encode(scaler_label)),
             {[this, client](const json::value& secret, bool gone) {
                 const auto name_space = text_at(secret, "/metadata/namespace");
                 std::shared_ptr<Running> scaler;
                 try {
                     if (!gone)
                         scaler = std::make_shared<Running>(
                             client, name_space,
                             from_json<Scaler>(json::parse(from_base64(texts_at(secret, "/data")[scaler_key]))));
                 } catch (const std::exception& error) {
                     fmt::println(stderr, "cannot start a scaler in {}: {}", name_space, error.what());
                 }
                 const std::pair key(name_space, texts_at(secret, "/metadata/labels")[scaler_label]);
                 const std::scoped_lock lock(mutex_);
                 running_[key].swap(scaler);
                 if (!running_[key]) running_.erase(key);
             }}) {}

double Scalers::read(const std::string& name_space, const std::string& scaler, const std::string& metric) {
    std::unique_lock lock(mutex_);
    const auto found = running_.find({name_space, scaler});
    if (found == running_.end()) throw kube::ApiError(404, fmt::format("the namespace has no ScaledObject {}", scaler));
    const auto running = found->second;
    lock.unlock();
    return running->read(metric);
}

}  // namespace peakproof::metrics
