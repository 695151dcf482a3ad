#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "support/waiting.hpp"

namespace peakproof {

/// A value that a thread of its own keeps fresh, so the event loop never waits for it.
template <class T>
class Refreshed {
public:
    struct Fetched {
        T value;
        Duration renew_after;
    };
    using Fetch = std::function<Fetched(const std::stop_token&)>;

    /// When `fetch` throws, the last value stays and it is tried again in a second.
    Refreshed(Fetched first, Fetch fetch)
        : current_(std::move(first.value)),
          thread_([this, fetch = std::move(fetch), pause = first.renew_after](const std::stop_token& stop) {
              renew(fetch, pause, stop);
          }) {}

    /// For one thread only.
    const T& get() {
        if (renewed_) {
            const std::scoped_lock lock(mutex_);
            current_ = std::move(next_);
            renewed_ = false;
        }
        return current_;
    }

private:
    void renew(const Fetch& fetch, Duration pause, const std::stop_token& stop) {
        while (sleep_for(pause, stop)) {
            try {
                auto fetched = fetch(stop);
                pause = fetched.renew_after;
                const std::scoped_lock lock(mutex_);
                next_ = std::move(fetched.value);
                renewed_ = true;
            } catch (const std::exception&) {
                pause = 1s;
            }
        }
    }

    T current_, next_;
    std::mutex mutex_;
    std::atomic<bool> renewed_ = false;
    std::jthread thread_;
};

}  // namespace peakproof
