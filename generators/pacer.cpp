#include "generators/pacer.hpp"

#include <algorithm>
#include <ctime>

namespace peakproof {
namespace {

Duration thread_cpu_time() {
    timespec used{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec / 1000);
}

}  // namespace

Pacer::Pacer(const RatePlan& plan, const LoadContext& context)
    : schedule(plan, Random(context.seed, context.name + " arrivals", context.shard.index), context.shard),
      context_(context),
      start_(context.start_when_ready ? std::max(context.start, since(context.origin)) : context.start),
      zero_(context.origin + start_) {}

Duration Pacer::tick() {
    const Duration time = now();
    if (context_.release.stop_requested()) schedule.release(time);
    if (!stopped_ && context_.stop.stop_requested()) {
        stopped_ = true;
        schedule.stop(time);
        if (context_.grace) abandon_at_ = time + *context_.grace;
    }
    return time;
}

void Pacer::wait_blocked(Duration longest, const std::function<void()>& wait) {
    const Duration began = now();
    const Duration cpu_before = thread_cpu_time();
    wait();
    // A busy host oversleeps a little. Much more than that, and it is this process that was held up.
    constexpr Duration oversleep = 10ms;
    const Duration slept = now() - began - (thread_cpu_time() - cpu_before);
    lateness.excuse(std::clamp(slept, Duration{}, longest + oversleep));
}

}  // namespace peakproof
