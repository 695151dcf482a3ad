#include "harness/patch/intent.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "harness/patch/declined.hpp"
#include "harness/patch/object_fields.hpp"
#include "harness/patch/program_settings.hpp"
#include "manifests/patching.hpp"
#include "manifests/server_url.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

struct FixedField {
    Part part;
    std::string_view path;
};

const std::map<Setting, FixedField> fixed_fields{
    {Setting::replicas, {Part::workload, "replicas"}},
    {Setting::max_surge, {Part::workload, "strategy.rollingUpdate.maxSurge"}},
    {Setting::grace_period, {Part::pod, "terminationGracePeriodSeconds"}},
    {Setting::cpu_request, {Part::container, "resources.requests.cpu"}},
    {Setting::cpu_limit, {Part::container, "resources.limits.cpu"}},
    {Setting::memory_request, {Part::container, "resources.requests.memory"}},
    {Setting::memory_limit, {Part::container, "resources.limits.memory"}},
    {Setting::min_replicas, {Part::autoscaler, "minReplicas"}},
    {Setting::max_replicas, {Part::autoscaler, "maxReplicas"}},
    {Setting::scale_down_window, {Part::autoscaler, "behavior.scaleDown.stabilizationWindowSeconds"}},
    {Setting::scale_up, {Part::autoscaler, "behavior.scaleUp.stabilizationWindowSeconds"}}};

class Intender {
public:
    Intender(const Sources& sources, Node& all, std::span<const Change> together)
        : sources_(sources), all_(all), together_(together) {}

    void operator()(const NewValue& change) {
        const Neighbourhood near(sources_, all_, change.object);
        if (const auto field = fixed_fields.find(change.setting); field != fixed_fields.end()) {
            const auto& [part, path] = field->second;
            const auto container = part == Part::container ? container_with(near.workload(), change, path) : "";
            return set_field(all_, near, part, container, keys_of(path), plain_node(change.to));
        }
        switch (change.setting) {
            case Setting::pool_size:
            case Setting::pool_overflow:
            case Setting::processes:
            case Setting::threads:
                return note_unnamed(set_count(all_, near, change), change);
            case Setting::autoscaler_target:
                return set_target(all_, near, change.key, change.to);
            case Setting::autoscaler_target_type:
                return set_target_type(all_, near, change.key, change.to);
            case Setting::pre_stop:
                return set_pre_stop(all_, near, change.container, change.to);
            case Setting::partitions:
                return set_partitions(near, change.to);
            case Setting::maxmemory:
                return set_in_redis(near, "maxmemory", "maxmemory", change.to);
            case Setting::maxmemory_policy:
                return set_in_redis(near, "maxmemory-policy", "policy", change.to);
            case Setting::maxclients:
                return set_in_redis(near, "maxclients", "", change.to);
            default:
                throw Declined(fmt::format("No one value in the manifests sets {}.", name_of(change.setting)));
        }
    }

    void operator()(const NewField& change) {
        const Neighbourhood near(sources_, all_, change.workload);
        set_field(all_, near, change.part, change.container, Path(std::from_range, change.path), change.to);
    }

    void operator()(const NewVariable& change) {
        set_variable(all_, Neighbourhood(sources_, all_, change.workload), change.container, change.name, change.to);
    }

    void operator()(const DropObject& change) {
        put(all_, Path{Neighbourhood(sources_, all_, change.object).object().key}, {});
    }

    void operator()(const NewObject& change) {
        const Neighbourhood near(sources_, all_, change.beside);
        const auto& beside = near.workload().object->root.node();
        auto object = change.object;
        put(object, keys_of("metadata.namespace"), beside["metadata"]["namespace"]);
        object.where = beside.where;
        const auto key = patch_target(sources_.scenario, object);
        if (all_[key]) throw Declined(fmt::format("The manifests have a {} already.", key));
        put(all_, Path{key}, std::move(object));
    }

    std::vector<ObjectRef> unnamed;

private:
    static std::string container_with(const audit::Workload& workload, const NewValue& change, std::string_view path) {
        const std::string key(path.substr(path.find('.') + 1));
        const auto found =
            std::ranges::find_if(workload.containers, [&](const auto& one) { return !one.resource(key).empty(); });
        return change.container.empty() && found != workload.containers.end() ? found->name : change.container;
    }

    void note_unnamed(std::vector<ObjectRef> others, const NewValue& change) {
        std::erase_if(others, [&](const ObjectRef& other) {
            return std::ranges::any_of(together_, [&](const Change& each) {
                const auto* value = std::get_if<NewValue>(&each);
                if (value == nullptr || value->setting != change.setting || value->to != change.to) return false;
                const auto named = settled(sources_, value->object);
                return named.name == other.name && named.name_space == other.name_space;
            });
        });
        unnamed = std::move(others);
    }

    void set_partitions(const Neighbourhood& near, const std::string& count) {
        const auto& topic = near.subject().name;
        if (const Path path{scenario_key, "kafka", "throwaway", topic}; node_at(all_, path))
            return put(all_, path, node_at(all_, path).quoted ? text_node(count) : plain_node(count));
        for (auto& object : all_.children) {
            const auto& name = object["spec"]["topicName"] ? object["spec"]["topicName"] : object["metadata"]["name"];
            if (name.text != topic) continue;
            if (object["kind"].text == "KafkaTopic") return put(object, keys_of("spec.partitions"), plain_node(count));
            if (object["kind"].text == "Topic")
                return put(object, keys_of("spec.config.partitions"), plain_node(count));
        }
        throw Declined(fmt::format("Neither the scenario nor the manifests make the topic {}.", topic));
    }

    void set_in_redis(const Neighbourhood& near, const std::string& key, const std::string& throwaway_key,
                      const std::string& value) {
        const auto& name = near.subject().name;
        const auto named = sources_.scenario.redis.find(name);
        if (named != sources_.scenario.redis.end() && named->second.throwaway) {
            if (throwaway_key.empty()) throw Declined(fmt::format("A throwaway Redis has no setting for {}.", key));
            const Path path{scenario_key, "redis", name, "throwaway", throwaway_key};
            return put(all_, path, node_at(all_, path).quoted ? text_node(value) : plain_node(value));
        }
        const auto address =
            named == sources_.scenario.redis.end() ? std::nullopt : manifest::parse_address(named->second.url);
        const auto host = address ? address->host.substr(0, address->host.find('.')) : name;
        for (const auto& workload : near.model().workloads) {
            const bool is_it =
                workload.name() == host || std::ranges::contains(workload.services, host, &audit::Object::name);
            if (is_it && workload.redis_server() != nullptr) return set_redis_setting(all_, near, workload, key, value);
        }
        throw Declined(fmt::format("The manifests do not deploy the Redis {}.", name));
    }

    const Sources& sources_;
    Node& all_;
    std::span<const Change> together_;
};

}  // namespace

Intent intended(const Sources& sources, Node objects, const Change& change, std::span<const Change> together) {
    Intender intender(sources, objects, together);
    std::visit(intender, change);
    return {std::move(objects), std::move(intender.unnamed)};
}

}  // namespace peakproof::patch
