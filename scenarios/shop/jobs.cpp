#include "scenarios/shop/roles.hpp"
#include "scenarios/shop/store.hpp"
#include "support/error.hpp"
#include "support/waiting.hpp"

namespace peakproof::shop {

void run_jobs() {
    Store queue("QUEUE_URL");
    if (!queue) throw BadInput("QUEUE_URL must be set");
    const auto each = from_seconds(1 / rate_setting("MAX_RATE", "10/s").per_second);
    while (sleep_for(each, interruption())) queue.command({"RPOP", "jobs"});
}

}  // namespace peakproof::shop
