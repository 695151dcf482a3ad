// Runs as an ephemeral container in one of the user's pods, and so within that pod's limits.

#include <cmath>
#include <csignal>
#include <ctime>
#include <fstream>
#include <mutex>
#include <thread>

#include <unistd.h>

#include "harness/agent/control_server.hpp"
#include "harness/agent/roles.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

// The kernel's own period for a CPU limit. What one slice could not get is not made up for in the next.
constexpr Duration burn_slice = 100ms;
constexpr std::int64_t block_bytes = 1 << 20;

Duration cpu_time_on(clockid_t clock) {
    timespec time{};
    ::clock_gettime(clock, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::round<Duration>(std::chrono::nanoseconds(time.tv_nsec));
}

std::int64_t anonymous_bytes() {
    std::int64_t mapped = 0;
    std::int64_t resident = 0;
    std::int64_t of_files = 0;
    std::ifstream("/proc/self/statm") >> mapped >> resident >> of_files;
    return (resident - of_files) * ::sysconf(_SC_PAGESIZE);
}

void burn(const std::stop_token& stop, double share_of_core) {
    for (auto end = Clock::now(); sleep_until(end, stop);) {
        end = Clock::now() + burn_slice;
        const auto enough = cpu_time_on(CLOCK_THREAD_CPUTIME_ID) + from_seconds(share_of_core * to_seconds(burn_slice));
        while (Clock::now() < end && cpu_time_on(CLOCK_THREAD_CPUTIME_ID) < enough) continue;
    }
}

void occupy(const std::stop_token& stop, std::int64_t bytes) {
    std::vector<std::string> blocks;
    while (!stop.stop_requested() && anonymous_bytes() < bytes && std::ssize(blocks) * block_bytes < bytes)
        blocks.emplace_back(block_bytes, 'x');
    while (sleep_for(1h, stop)) continue;
}

class PressureWorkers {
public:
    /// A call is sent again when its connection breaks, so a repeat changes nothing.
    void press(const PressureOrder& order) {
        const std::scoped_lock lock(mutex_);
        if (!workers_.empty()) return;
        began_ = Clock::now();
        cpu_before_ = cpu_time_on(CLOCK_PROCESS_CPUTIME_ID);
        const auto threads = std::llround(std::ceil(order.cores));
        for (std::int64_t thread = 0; thread < threads; ++thread)
            workers_.emplace_back(burn, order.cores / static_cast<double>(threads));
        if (order.bytes > 0) workers_.emplace_back(occupy, order.bytes);
    }

    PressureTaken taken() {
        const std::scoped_lock lock(mutex_);
        if (workers_.empty()) return {};
        return {cpu_time_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before_, since(began_), anonymous_bytes()};
    }

private:
    std::mutex mutex_;
    Clock::time_point began_;
    Duration cpu_before_{};
    std::vector<std::jthread> workers_;
};

}  // namespace

void serve_pressure(const PressureOrder& order) {
    PressureWorkers workers;
    ControlServer control("pressure", run_token());
    std::atomic<bool> released = false;
    control.on("press", [&](const json::value&) {
        workers.press(order);
        return to_json(workers.taken());
    });
    control.on("taken", [&](const json::value&) { return to_json(workers.taken()); });
    control.on("release", [&](const json::value&) {
        released = true;
        return to_json(workers.taken());
    });
    // Kubernetes cannot remove an ephemeral container, so only its own exit ends it.
    const auto deadline = Clock::now() + order.at_most;
    control.serve(
        [&] {
            if (released || control.abandoned() || Clock::now() > deadline) ::kill(::getpid(), SIGTERM);
        },
        order.port);
}

}  // namespace peakproof
