#include <thread>

#include "scenarios/shop/roles.hpp"
#include "scenarios/shop/service.hpp"
#include "scenarios/shop/settings.hpp"

namespace peakproof::shop {

void run_gateway() {
    const auto latency = duration_setting("MODEL_LATENCY", "5ms");
    const auto suggest = [latency] {
        std::this_thread::sleep_for(latency);
        return http::Response{200, "add a side salad"};
    };
    Service([] { return true; }, {{"/suggest", suggest}}).serve_until_drained();
}

}  // namespace peakproof::shop
