#include <atomic>
#include <thread>

#include "scenarios/shop/roles.hpp"
#include "scenarios/shop/service.hpp"
#include "scenarios/shop/settings.hpp"

namespace peakproof::shop {

void run_gateway() {
    const auto latency = duration_setting("MODEL_LATENCY", "5ms");
    std::atomic<std::int64_t> served = 0;
    const auto count = [&](const http::Request&) { return http::Response{200, std::to_string(served)}; };
    const auto suggest = [&](const http::Request&) {
        ++served;
        std::this_thread::sleep_for(latency);
        return http::Response{200, "add a side salad"};
    };
    Service([] { return true; }, {{"/suggest", suggest}, {"/served", count}}).serve_until_drained();
}

}  // namespace peakproof::shop
