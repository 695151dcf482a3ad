#include "harness/gateway/impairer.hpp"

#include <algorithm>

namespace peakproof::gateway {
namespace {

/// Below this a timer costs more than it delays, and the debt is paid by a later piece.
constexpr Duration least_wait = 2ms;

}  // namespace

void Impairer::set(std::optional<Impairment> impairment) {
    impairment_ = impairment;
    ++generation_;
    line_free_ = {};
    if (impairment_) random_ = Random(impairment_->seed, "impairment");
}

bool Impairer::strikes(double share) {
    const bool struck = share > 0 && random_.fraction() < share;
    impaired_ += struck ? 1 : 0;
    return struck;
}

bool Impairer::refuses_connection() {
    return impairment_ && strikes(impairment_->error_share);
}

Impairer::Fate Impairer::fate_of_exchange(bool is_http_request) {
    if (!impairment_) return Fate::pass;
    if (strikes(impairment_->reset_share)) return Fate::reset;
    return is_http_request && strikes(impairment_->error_share) ? Fate::error : Fate::pass;
}

Clock::time_point Impairer::release_of(std::size_t bytes, bool begins_exchange, Clock::time_point now) {
    if (!impairment_) return now;
    auto release = begins_exchange ? now + impairment_->latency : now;
    if (impairment_->bytes_per_second > 0) {
        line_free_ = std::max(line_free_, now) + std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(
                                                     static_cast<double>(bytes) / impairment_->bytes_per_second));
        if (line_free_ > now + least_wait) release = std::max(release, line_free_);
    }
    if (impairment_->black_hole) release = Clock::time_point::max();
    impaired_ += release > now ? 1 : 0;
    return release;
}

}  // namespace peakproof::gateway
