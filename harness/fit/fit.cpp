#include "harness/fit/fit.hpp"

#include <cmath>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "checks/evidence/scale.hpp"
#include "harness/fit/footprint.hpp"
#include "harness/fit/limits.hpp"
#include "harness/fit/pods.hpp"
#include "harness/fit/settings.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::fit {
namespace {

constexpr double largest_divisor = 10'000;
/// The control plane, the servers and the generator need the rest of the machine.
constexpr double share_for_application = 0.5;
constexpr double most_for_application = 0.75;
/// Starting containers takes CPU: a rollout with twice as many kept two cores full for 40 s.
constexpr double pods_for_each_core = 10;
constexpr double most_pods_of_a_node = 110;  ///< The kubelet's default.
constexpr int most_divisors_tried = 40;

/// How far the model is from production, in factors of e. What is in the application's favour may cost the verdict.
double distortion(const ScaleModel& model) {
    constexpr double weight_in_favour = 10;
    double total = 0;
    for (const auto& part : model.parts) {
        if (part.lean == Lean::exact || part.production <= 0 || part.model <= 0) continue;
        const double error = std::abs(std::log(part.model * model.divisor / part.production));
        total += part.lean == Lean::in_favour ? weight_in_favour * error : error;
    }
    return total;
}

std::optional<std::string> shortage(Resources asked, Resources room) {
    constexpr double gibibyte = 1 << 30;
    if (asked["pods"] > room["pods"])
        return fmt::format("{:.0f} pods, and the lab has room for {:.0f}", asked["pods"], room["pods"]);
    if (asked["requests.cpu"] > room["requests.cpu"])
        return fmt::format("{:.3g} cores, and the lab has {:.3g}", asked["requests.cpu"], room["requests.cpu"]);
    if (asked["requests.memory"] <= room["requests.memory"]) return std::nullopt;
    return fmt::format("{:.3g} GiB, and the lab has {:.3g}", asked["requests.memory"] / gibibyte,
                       room["requests.memory"] / gibibyte);
}

}  // namespace

Machine Machine::this_one() {
    return {static_cast<double>(std::thread::hardware_concurrency()),
            static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE))};
}

double parse_divisor(std::string_view factor) try {
    const auto terms = split(factor, '/');
    const double share = terms.size() == 2       ? parse_number(terms[0]) / parse_number(terms[1])
                         : factor.ends_with('%') ? parse_share(factor).fraction
                                                 : parse_number(factor);
    // 1 / (1 / 49) is not 49.
    constexpr double millionths = 1e6;
    const double divisor = std::round(millionths / share) / millionths;
    if (divisor >= 1 && divisor <= largest_divisor) return divisor;
    throw BadInput("");
} catch (const BadInput&) {
    throw BadInput("--fit takes a share of production's size from 1/10000 to 1, as in --fit=1/20");
}

std::string factor_in_words(double divisor) {
    return fmt::format("1/{}", divisor);
}

LoadedScenario divided(const LoadedScenario& production, double divisor, const Catalogue& catalogue) {
    if (production.scenario.deploy.empty())
        throw BadInput("--fit needs a scenario with `deploy`, since it changes nothing that already runs");
    if (divisor == 1) return production;
    auto loaded = production;
    Divider divider(divisor);
    const auto servers = footprint_of(production).server_names;
    for (const auto& server : servers) divider.leave_whole(server);
    divide_pods(loaded, servers, divider);
    divide_limits(loaded, production, divider);
    divide_settings(loaded, divider);

    Findings findings;
    loaded.scenario = parse_scenario(loaded.resolved, catalogue, findings);
    for (auto& problem : findings.problems)
        problem.message = fmt::format("at {}: {}", factor_in_words(divisor), problem.message);
    findings.throw_if_any();
    loaded.scale_model = divider.model();
    return loaded;
}

double choose_divisor(const LoadedScenario& production, const Machine& machine, const Catalogue& catalogue) {
    auto footprint = footprint_of(production);
    const auto times_too_large = [&](const std::string& resource, double room) {
        return (footprint.at_peak[resource] - footprint.servers[resource]) / room;
    };
    const double least =
        std::ceil(std::clamp(std::max({times_too_large("pods", pods_for_each_core * machine.cores),
                                       times_too_large("requests.cpu", share_for_application * machine.cores),
                                       times_too_large("requests.memory", share_for_application * machine.bytes)}),
                             1.0, largest_divisor));
    const auto model_at = [&](double divisor) {
        return divided(production, divisor, catalogue).scale_model.value_or(ScaleModel{.divisor = divisor});
    };
    auto best = model_at(least);
    for (int step = 1; step < most_divisors_tried && step <= least && distortion(best) > 0; ++step) {
        if (auto model = model_at(least + step); distortion(model) < distortion(best)) best = std::move(model);
    }
    // A fuller machine may still give GO, which a rounding in the application's favour may not.
    const auto is_fair = [](const ScaleModel& model) { return roundings(model, Lean::in_favour).empty(); };
    if (is_fair(best)) return best.divisor;
    const double fullest = least * share_for_application / most_for_application;
    for (int step = 1; step < most_divisors_tried && least - step >= fullest; ++step) {
        if (is_fair(model_at(least - step))) return least - step;
    }
    return best.divisor;
}

std::optional<std::string> check_room(const LoadedScenario& loaded, const Machine& machine) {
    // Each of a lab's nodes offers the scheduler the whole machine.
    const auto nodes = static_cast<double>(loaded.scenario.cluster.nodes);
    const Resources room{{"pods", nodes * most_pods_of_a_node},
                         {"requests.cpu", nodes * machine.cores},
                         {"requests.memory", nodes * machine.bytes}};
    const auto footprint = footprint_of(loaded);
    const std::string_view remedy = loaded.scale_model ? "Give --fit a smaller share, or use a larger machine."
                                                       : "--fit rehearses a scale model that does fit.";
    if (const auto lack = shortage(footprint.at_rest, room))
        throw std::runtime_error(
            fmt::format("the lab is too small: at rest, the manifests ask for {}. {}", *lack, remedy));
    return shortage(footprint.at_peak, room).transform([&](const std::string& lack) {
        return fmt::format("at their peak, the manifests ask for {}. If it fills, the run is INCONCLUSIVE. {}", lack,
                           remedy);
    });
}

}  // namespace peakproof::fit
