#include "checks/draining.hpp"

namespace peakproof {

Broken errors_while_draining(Evidence& evidence, const Terminations& found, std::string summary) {
    const auto& worst = *std::ranges::max_element(found.pods, {}, &Terminations::Leaving::failed);
    const auto waits = [&](const ContainerLife& life) { return life.pod == worst.pod && life.start->has_pre_stop; };
    const bool has_pre_stop = std::ranges::any_of(evidence.containers().value_or(std::vector<ContainerLife>()), waits);
    const Span when{found.pods.front().span.from, found.pods.back().span.to};
    // On a machine with no CPU to spare, requests time out anyway, and routing may trail a hook that is long enough.
    const auto strain = evidence.strain(when);
    const bool only_timeouts = found.errors.size() == 1 && found.errors.contains("timeout");
    const bool excused = strain.saturated && (has_pre_stop || only_timeouts);
    return {
        .cause = "errors_while_draining",
        .summary = std::move(summary),
        .fixes = {{.object = evidence.object_of(worst.pod->last->workload),
                   .setting = Setting::pre_stop,
                   .advice =
                       has_pre_stop
                           ? "It has a preStop hook already. After SIGTERM, finish open requests and close idle "
                             "connections before exiting; if new connections were refused, have the hook wait longer."
                           : "Add a preStop sleep of a few seconds, and finish open requests after SIGTERM."}},
        .when = when,
        .condition = "pods left without draining",
        .excuse = excused ? std::optional(strain) : std::nullopt};
}

Exposure exposure_of(const Reach& reach, std::int64_t allowed) {
    // A careless exit drops about a second's requests, so with fewer on its eve it may well drop none.
    constexpr std::int64_t fewest_reaching = 5;
    return {reach.requests, allowed + fewest_reaching, "request",
            reach.by == Reach::By::header ? "that reached a leaving pod" : "that were a leaving pod's share",
            "Send more load, on connections with a lifetime, or allow fewer errors."};
}

std::vector<NotShown> left_open_by(const Reach& reach) {
    if (reach.by == Reach::By::header) return {};
    if (reach.by == Reach::By::service)
        return {{"pods_unnamed", "which requests reached the pods that left, as no answer named its pod"}};
    return {{"reach_inferred", "that the load is passed on to the pods that left, though they answer its request"}};
}

}  // namespace peakproof
