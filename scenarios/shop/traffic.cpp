#include "scenarios/shop/traffic.hpp"

#include <fmt/format.h>

namespace peakproof::shop {
namespace {

constexpr Duration session_length = 5s;
constexpr Duration longest_burst = 500ms;

}  // namespace

void Traffic::end_old_sessions() {
    while (!sessions_.empty() && since(sessions_.front()) > session_length) sessions_.pop_front();
}

bool Traffic::admit(const std::string& tenant) {
    const std::scoped_lock lock(mutex_);
    const auto now = Clock::now();
    ++requests_;
    sessions_.push_back(now);
    end_old_sessions();
    std::erase_if(paid_until_, [&](const auto& entry) { return entry.second < now; });
    auto& paid_until = paid_until_.try_emplace(tenant, now).first->second;
    if (paid_until > now + longest_burst) return false;
    paid_until += from_seconds(1 / tenant_rate_.per_second);
    return true;
}

std::string Traffic::metrics() {
    const std::scoped_lock lock(mutex_);
    end_old_sessions();
    return fmt::format("active_sessions{{{0}=\"value\"}} {1}\nrequests_total{{{0}=\"rate\"}} {2}\n", label_,
                       sessions_.size(), requests_);
}

}  // namespace peakproof::shop
