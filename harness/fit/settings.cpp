#include "harness/fit/settings.hpp"

#include <array>
#include <cmath>
#include <ranges>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "harness/fit/editing.hpp"
#include "harness/fit/limits.hpp"
#include "manifests/field.hpp"
#include "model/scenario/stored_texts.hpp"
#include "support/quantity.hpp"

namespace peakproof::fit {
namespace {

using yaml::Node;

enum class Total {
    rate,
    quantity,
    allowance,    ///< A count that is harder to keep within when it is lower.
    room,         ///< An allowance that may be nothing.
    demand,       ///< A count that is harder to meet when it is higher.
    connections,  ///< An allowance that pods use up.
    condition,    ///< A number of pods to wait for, which must not be more than the model has.
    unknown,      ///< It may be a total, a time or a share.
};

struct Divided {
    std::string_view pattern;  ///< Of keys, as in stored_texts.cpp.
    Total total;
};

// Every other figure is a time, a share or one pod's, and stays. A load is divided by its `scale`.
constexpr auto totals = std::to_array<Divided>({
    {"cluster new_nodes spare_pods", Total::room},
    {"cluster new_nodes pods_each", Total::allowance},
    {"databases * reserved", Total::demand},
    {"databases * throwaway max_connections", Total::connections},
    {"faults throttle rate", Total::rate},
    {"faults throttle burst", Total::allowance},
    {"faults bandwidth bytes_per_second", Total::quantity},
    {"faults fill_redis bytes", Total::quantity},
    {"faults shrink_connections to", Total::connections},
    {"faults take_connections count", Total::demand},
    {"faults kill_pods|evict_pods|cpu_pressure|memory_pressure count", Total::demand},
    {"faults when replicas *", Total::condition},
    {"checks kafka_lag during? *? max_messages", Total::allowance},
    {"checks queue_backlog max", Total::allowance},
    {"checks drains_cleanly errors", Total::allowance},
    {"checks redis_memory evictions", Total::allowance},
    {"checks downstream_rate max", Total::rate},
    {"checks endpoints_ready at_least", Total::demand},
    {"checks expression max", Total::unknown},
});

class SettingDivider {
public:
    SettingDivider(LoadedScenario& loaded, Divider& divider) : loaded_(loaded), divider_(divider) {}

    void visit(Node& node, const std::string& pointer) {
        if (keys_.size() == 2 && keys_.front() == "load") return scale_load(node, pointer);
        if (keys_match("checks scales_out", keys_)) divide_pods_wanted(node, pointer);
        if (node.kind == Node::Kind::scalar) {
            const auto* found =
                std::ranges::find_if(totals, [&](const Divided& each) { return keys_match(each.pattern, keys_); });
            if (found != totals.end()) set(node, pointer, divided(found->total, node.text));
        }
        const bool is_map = node.kind == Node::Kind::map;
        for (auto&& [index, child] : std::views::enumerate(node.children)) {
            if (is_map) keys_.push_back(child.key);
            const auto step = boost::replace_all_copy(boost::replace_all_copy(child.key, "~", "~0"), "/", "~1");
            visit(child, fmt::format("{}/{}", pointer, is_map ? step : std::to_string(index)));
            if (is_map) keys_.pop_back();
        }
    }

private:
    void scale_load(Node& load, const std::string& pointer) {
        const double own = load["scale"] ? parse_number(load["scale"].text) : 1;
        set(made_at(load, "scale"), pointer + "/scale", fmt::format("{}", own / divider_.divisor()));
        // Few connections pin the work to few pods, and must be as few beside the model's.
        for (const auto* protocol : {"http", "grpc"}) {
            if (!load[protocol]["connections"]) continue;
            auto& connections = made_at(*load.find(protocol), "connections");
            keys_.append_range(std::array{protocol, "connections"});
            set(connections, fmt::format("{}/{}/connections", pointer, protocol),
                divided(Total::allowance, connections.text));
            keys_.resize(2);
        }
    }

    // Rounded up, but to no more than the model may have, if production could have reached it.
    void divide_pods_wanted(Node& check, const std::string& pointer) {
        const auto wanted = manifest::whole_number(check["to"].text);
        if (!wanted) return;
        const auto* most = divider_.pods_of(check["workload"].text);
        auto pods = Divider(divider_.divisor()).count({}, *wanted, Harder::when_higher);
        if (most != nullptr && static_cast<double>(*wanted) <= most->production)
            pods = std::min<std::int64_t>(pods, std::llround(most->model));
        set(*check.find("to"), pointer + "/to", std::to_string(pods));
    }

    std::string divided(Total total, const std::string& text) {
        const auto what = fmt::to_string(fmt::join(keys_, "."));
        if (total == Total::rate) return fmt::format("{}/s", divider_.rate(what, parse_rate(text).per_second));
        if (total == Total::quantity)
            return fmt::format("{:.0f}", std::ceil(divider_.rate(what, parse_quantity(text).value())));
        if (total == Total::unknown) {
            divider_.leave_whole("the limit of an `expression` check");
            return text;
        }
        if (text.empty() || !std::isdigit(static_cast<unsigned char>(text.front()))) return text;  // "max", "unknown"
        const auto count = parse_count(text);
        if (total == Total::connections) {
            if (keys_.front() != "databases") return std::to_string(divider_.shared(what, count));
            // A throwaway server's limit is noted with the manifests.
            return std::to_string(Divider(divider_).shared(what, count, servers_reserve(loaded_, keys_.at(1))));
        }
        if (total == Total::room) return std::to_string(divider_.room(what, count));
        if (total == Total::condition)
            return std::to_string(Divider(divider_.divisor()).count({}, count, Harder::when_lower));
        return std::to_string(
            divider_.count({what}, count, total == Total::demand ? Harder::when_higher : Harder::when_lower));
    }

    // The history keeps the model's scenario, which is the one that ran.
    void set(Node& node, const std::string& pointer, const std::string& text) {
        put(node, text);
        for (auto* document : {&loaded_.stored.source, &loaded_.stored.resolved})
            document->set_at_pointer(pointer, to_json(text));
    }

    LoadedScenario& loaded_;
    Divider& divider_;
    std::vector<std::string> keys_;
};

}  // namespace

void divide_settings(LoadedScenario& loaded, Divider& divider) {
    SettingDivider(loaded, divider).visit(loaded.resolved, "");
}

}  // namespace peakproof::fit
