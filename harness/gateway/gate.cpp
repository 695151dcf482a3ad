#include "harness/gateway/gate.hpp"

#include <algorithm>
#include <cmath>

namespace peakproof::gateway {

void Gate::set_throttle(std::optional<Throttle> throttle, Clock::time_point now) {
    throttle_ = throttle;
    if (!throttle_) return;
    throttle_->burst = throttle_->per_second > 0 ? std::max(throttle_->burst, 1.0) : 0;
    tokens_ = throttle_->burst;
    filled_at_ = now;
}

Gate::Decision Gate::admit(Clock::time_point now) {
    if (!throttle_ || (waiters_.empty() && take_token(now))) {
        ++counts_.passed;
        return Decision::pass;
    }
    if (throttle_->queue && waiters_.size() < longest_queue) {
        ++counts_.queued;
        return Decision::queue;
    }
    ++counts_.rejected;
    return Decision::reject;
}

Gate::Ticket Gate::join(std::function<void()> on_turn) {
    waiters_.emplace(++last_ticket_, std::move(on_turn));
    return last_ticket_;
}

std::optional<Clock::time_point> Gate::serve(Clock::time_point now) {
    while (!waiters_.empty()) {
        if (throttle_ && !take_token(now)) return now + from_seconds(seconds_to_token()) + 1us;
        ++counts_.passed;
        waiters_.extract(waiters_.begin()).mapped()();
    }
    return std::nullopt;
}

std::chrono::seconds Gate::retry_after() const {
    const bool refills = throttle_ && throttle_->per_second > 0;
    return std::max(1s, std::chrono::ceil<std::chrono::seconds>(from_seconds(refills ? seconds_to_token() : 0)));
}

bool Gate::take_token(Clock::time_point now) {
    const std::chrono::duration<double> elapsed = now - std::exchange(filled_at_, now);
    // Tokens do not spill while there are waiters, or each late timer would lower the rate.
    const double spare = waiters_.empty() ? 0 : throttle_->per_second / 100 + 1;
    tokens_ = std::min(throttle_->burst + spare, tokens_ + elapsed.count() * throttle_->per_second);
    if (tokens_ < 1) return false;
    tokens_ -= 1;
    return true;
}

double Gate::seconds_to_token() const {
    constexpr double longest = 3600;
    return throttle_->per_second > 0 ? std::min((1 - tokens_) / throttle_->per_second, longest) : longest;
}

}  // namespace peakproof::gateway
