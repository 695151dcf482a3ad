#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "scenarios/shop/settings.hpp"

namespace peakproof::shop {

/// Counts a pod's requests, and holds each tenant to TENANT_RATE. Any thread may call.
class Traffic {
public:
    bool admit(const std::string& tenant);
    /// In Prometheus's text format.
    std::string metrics();

private:
    void end_old_sessions();

    const std::string label_ = text_setting("METRIC_LABEL", "hpa");
    const Rate tenant_rate_ = rate_setting("TENANT_RATE", "1000000/s");
    std::mutex mutex_;
    std::int64_t requests_ = 0;
    std::deque<Clock::time_point> sessions_;
    std::map<std::string, Clock::time_point> paid_until_;  ///< By tenant.
};

}  // namespace peakproof::shop
