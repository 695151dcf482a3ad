#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>

#include "model/history/events.hpp"
#include "support/waiting.hpp"

namespace peakproof {

/// Ends a run early, from any thread. The first reason given is the one that stands.
class Halt {
public:
    void raise(Ending ending, const std::string& message) {
        {
            const std::scoped_lock lock(mutex_);
            if (!reason_) reason_ = {ending, message};
        }
        source_.request_stop();
    }

    std::stop_token token() const { return source_.get_token(); }
    bool raised() const { return source_.stop_requested(); }

    RunEnded ending() const {
        const std::scoped_lock lock(mutex_);
        return reason_.value_or(RunEnded());
    }

private:
    mutable std::mutex mutex_;
    std::optional<RunEnded> reason_;
    std::stop_source source_;
    std::stop_callback<std::function<void()>> on_interrupt_{interruption(),
                                                            [this] { raise(Ending::interrupted, "interrupted"); }};
};

}  // namespace peakproof
