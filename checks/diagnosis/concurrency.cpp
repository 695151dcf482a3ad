// Causes that lie in how many requests a pod can work on at once.

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

#include "checks/diagnosis/inquiry.hpp"
#include "support/text.hpp"

namespace peakproof::diagnosis {
namespace {

/// A queue is where requests wait if it holds this share of them.
constexpr double share_queued = 0.35;

/// The level that a figure stood at in many looks and hardly ever passed, which is the mark of a cap.
std::optional<std::int64_t> cap_of(std::span<const PodLook> looks, const auto& figure) {
    constexpr double share_at_cap = 0.4;
    constexpr std::size_t fewest_looks = 5;
    if (looks.size() < fewest_looks) return std::nullopt;
    auto values = looks | std::views::transform(figure) | std::ranges::to<std::vector<std::int64_t>>();
    std::ranges::sort(values);
    const auto high = values[values.size() * 9 / 10 - 1];
    // A look misses the odd request whose start it cannot tell from the end of the one before.
    const auto near = std::ranges::count_if(values, [&](std::int64_t value) { return value * 10 >= high * 9; });
    return high > 0 && ratio(near, std::ssize(values)).value() >= share_at_cap ? std::optional(high) : std::nullopt;
}

std::int64_t calls_waiting(const PodLook& look) {
    return std::ranges::fold_left(look.seen->calls | std::views::transform(&PodSockets::Calls::waiting),
                                  std::int64_t{0}, std::plus());
}

Fix more_at_once(const Inquiry& inquiry, const std::string& workload, std::optional<std::int64_t> at_once,
                 bool needs_cores) {
    Fix fix{.object = inquiry.evidence.object_of(workload),
            .advice =
                needs_cores
                    ? "Run more processes or pods, or make each request cheaper."
                    : "Raise its number of threads or workers, or of connections to what it calls, or run more pods."};
    const auto threads = inquiry.stated_count(workload, Setting::threads);
    const auto processes = inquiry.stated_count(workload, Setting::processes);
    const bool by_threads = threads && !needs_cores;
    const auto stated = by_threads ? threads : processes;
    if (!stated) return fix;
    // A setting that is far from what was seen is not the one that binds.
    const auto allowed = threads.value_or(1) * processes.value_or(1);
    if (!needs_cores && (!at_once || allowed > 2 * *at_once || *at_once > 2 * allowed)) return fix;
    fix.setting = by_threads ? Setting::threads : Setting::processes;
    fix.from = *stated;
    if (const auto needed = inquiry.enough(static_cast<double>(*stated))) {
        fix = {fix.object, fix.setting, fix.from, *needed, Bound::at_least, "run more pods"};
    }
    return fix;
}

/// Whether its pods turned requests away, where a queue would have formed.
bool sheds(const Inquiry& inquiry, const std::string& workload) {
    const auto& requests = inquiry.harm.requests;
    return workload == inquiry.harm.entrance && requests.shed > requests.failed / 2 && requests.ok > 0;
}

/// Whether the pods hold many requests, and serve fewer than come.
bool fell_behind(const Inquiry& inquiry, const Inside& inside) {
    constexpr double many = 5;
    constexpr double short_by = 1.1;
    return inquiry.harm.shortfall >= short_by && inside.requests() >= many;
}

}  // namespace

std::optional<Cause> full_pods(const Inquiry& inquiry, const std::string& workload, const Inside& inside,
                               bool may_queue_unseen) {
    const auto looks = inquiry.waits.looks(workload, inquiry.harm.opening);
    const auto read_cap = cap_of(looks, [](const PodLook& look) { return look.seen->in_hand; });
    const auto call_cap = cap_of(looks, calls_waiting);
    std::optional<std::int64_t> at_once;
    std::string link;
    if (inside.unread >= std::max(1.0, share_queued * inside.requests())) {
        at_once = read_cap.value_or(std::max<std::int64_t>(1, std::llround(inside.in_hand)));
        link = fmt::format("In each pod, {} more had arrived and were yet to be read.", about(inside.unread));
    } else if (call_cap && inside.waiting() >= 0.5 &&
               inside.in_hand - inside.waiting() >= std::max(1.0, share_queued * inside.in_hand)) {
        at_once = call_cap;
        link = fmt::format("In each pod, {} more had been read and were waiting their turn.",
                           about(inside.in_hand - inside.waiting()));
    } else if (read_cap && sheds(inquiry, workload)) {
        at_once = read_cap;
        link = fmt::format("They turned away {} with 429 or 503.", counted(inquiry.harm.requests.shed, "request"));
    } else if (may_queue_unseen && !inquiry.began_starved() && inside.waiting() < share_queued * inside.in_hand &&
               fell_behind(inquiry, inside)) {
        link =
            fmt::format("A pod held {} requests at once, and few of them waited for any call.", about(inside.in_hand));
    } else {
        return std::nullopt;
    }

    const auto cores = cores_of(inquiry, workload);
    const bool needs_cores = cores >= a_whole_core && 2 * inside.waiting() < static_cast<double>(at_once.value_or(1));
    Cause cause{
        .code = needs_cores ? Code::cpu_bound : Code::concurrency_exhausted,
        .workload = workload,
        .words = needs_cores ? fmt::format("{}'s pods are bound by CPU, at {:.1f} cores each,", workload, *cores)
                 : at_once
                     ? fmt::format("{}'s pods are full, at {} at once each,", workload, counted(*at_once, "request"))
                     : fmt::format("requests queue inside {}'s pods, for a thread, a worker or a lock,", workload),
        .condition = workload + "'s pods were full",
        .chain = {link},
        .fixes = {more_at_once(inquiry, workload, at_once, needs_cores)},
        .more_pods_help = true,
        .figures = {{"at_once", to_json(at_once)}, {"unread", inside.unread}, {"in_hand", inside.in_hand}}};
    cause.chain.append_range(main_wait_of(inside.callees));
    return cause;
}

}  // namespace peakproof::diagnosis
