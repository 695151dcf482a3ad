#include "harness/init/kafka_loads.hpp"

#include <algorithm>

#include "manifests/names.hpp"
#include "manifests/server_url.hpp"
#include "model/load/kafka_load.hpp"
#include "model/scenario/throwaway.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

constexpr auto kafka_section = Draft::Section::kafka;
constexpr Rise burst{20, 30};                          // It takes 5 s, and KEDA looks only now and then.
constexpr std::int64_t most_guessed_partitions = 100;  // A throwaway broker is one small pod.

void write_brokers(Draft& draft) {
    const auto& brokers = draft.found.consumers.front().second.brokers;
    const auto is_broker = [](const std::string& one) { return !manifest::host_in(one).empty() && !one.contains('/'); };
    const bool is_known =
        !brokers.empty() && !manifest::is_placeholder(brokers) && std::ranges::all_of(split(brokers, ','), is_broker);
    draft.text.line(kafka_section, "brokers: {}{}", literal_scalar(is_known ? brokers : std::string(throwaway_brokers)),
                    todo("name them here and in allow_hosts, if they are outside the namespace",
                         !is_known || brokers.contains('.')));
}

/// With a guess at the partitions of each.
std::map<std::string, std::int64_t> topics_in(const audit::Model& model) {
    std::map<std::string, std::int64_t> topics;
    for (const auto& workload : model.workloads) {
        if (const auto consumer = audit::consumer_in(workload); consumer && is_topic_name(consumer->topic)) {
            auto& count = topics[consumer->topic];
            count = std::clamp<std::int64_t>(std::max(count, workload.max_replicas.value.value_or(1)), 1,
                                             most_guessed_partitions);
        }
        for (const auto& container : workload.containers) {
            for (const auto& [name, variable] : container.env) {
                if (manifest::Name(name).has_word({"topic"}) && !variable.is_secret() &&
                    manifest::Name(name).ends_with({"topic", "name"}) && is_topic_name(variable.value.value_or("")))
                    topics.try_emplace(*variable.value, 1);
            }
        }
    }
    return topics;
}

void write_throwaway_topics(Draft& draft, const ThrowawayServer& broker) {
    const auto topics = topics_in(draft.model);
    const auto& partitions = draft.model.partitions;
    draft.text.line(kafka_section, "throwaway:{}", broker.in_place_of());
    if (topics.empty())
        draft.text.line(kafka_section, "  events: 1{}", todo("the topics that it uses, and their partitions"));
    for (const auto& [topic, guess] : topics) {
        const auto stated = partitions.contains(topic) ? partitions.at(topic) : std::nullopt;
        draft.text.line(kafka_section, "  {}: {}{}", literal_scalar(topic), stated.value_or(guess),
                        todo("its partitions", !stated));
    }
}

}  // namespace

void plan_kafka_faults(const Draft& draft, FaultPlan& plan) {
    for (const auto& [workload, consumer] : draft.found.consumers) {
        plan.restart(*workload);
        if (consumer.lag != nullptr) plan.expect_scaling(*workload, burst);
    }
}

void write_kafka(Draft& draft, const FaultPlan& plan) {
    constexpr auto load = Draft::Section::load;
    const auto broker = std::ranges::find(draft.replaced.servers, ServerKind::kafka, &ThrowawayServer::kind);
    if (broker != draft.replaced.servers.end()) {
        write_throwaway_topics(draft, *broker);
    } else if (!draft.found.consumers.empty()) {
        write_brokers(draft);
    }
    auto& text = draft.text;
    std::set<std::string> topics;
    for (const auto& [workload, consumer] : draft.found.consumers) {
        const auto topic = literal_scalar(consumer.topic);
        if (!consumer.group.empty())
            text.line(Draft::Section::checks, "- kafka_lag: {{group: {}, topic: {}, max: 30s, drains_within: 60s}}",
                      literal_scalar(consumer.group), topic);
        if (!topics.insert(consumer.topic).second) continue;
        text.line(load, "{}:", literal_scalar("to-" + consumer.topic));
        text.line(load, "  kafka: {{topic: {}, bytes: 300}}{}", topic,
                  todo("give a `value` if the consumer parses its messages"));
        text.line(
            load, "{}",
            todo("your peak and burst, and above a `key` like your producers', as one hot key fills one partition"));
        text.line(load, "  rate: [{{hold: 20/s, {}}}]", plan.end_of_load());
        text.line(load, "  bursts: [{{at: {}s, messages: 2000, over: 5s}}]", burst.begins);
    }
}

}  // namespace peakproof
