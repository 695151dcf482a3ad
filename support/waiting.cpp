#include "support/waiting.hpp"

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include <semaphore.h>

#include "support/error.hpp"

namespace peakproof {
namespace {

// Never destroyed: the listening thread may outlive main.
std::stop_source& interrupt_source() {
    static auto* source = new std::stop_source;
    return *source;
}

sem_t signalled;

}  // namespace

// A handler rather than a blocked mask, which child processes would inherit.
void catch_interrupts() {
    static std::once_flag once;
    std::call_once(once, [] {
        ::sem_init(&signalled, 0, 0);
        std::thread([] {
            while (::sem_wait(&signalled) != 0) continue;
            interrupt_source().request_stop();
        }).detach();
        struct sigaction action{};
        action.sa_flags = SA_RESTART;
        action.sa_handler = [](int) { ::sem_post(&signalled); };
        for (const int signal : {SIGINT, SIGTERM, SIGHUP}) ::sigaction(signal, &action, nullptr);
        action.sa_handler = [](int) {};
        ::sigaction(SIGPIPE, &action, nullptr);
    });
}

std::stop_token interruption() {
    return interrupt_source().get_token();
}

bool sleep_until(Clock::time_point deadline, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, stop, deadline, [] { return false; });
    return !stop.stop_requested();
}

bool wait_for(const std::function<bool()>& condition, Duration timeout, const std::stop_token& stop,
              Duration interval) {
    const auto deadline = Clock::now() + timeout;
    while (!condition()) {
        if (Clock::now() >= deadline) return false;
        if (!sleep_for(interval, stop)) throw Interrupted();
    }
    return true;
}

}  // namespace peakproof
