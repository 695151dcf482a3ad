#pragma once

#include <utility>

#include "harness/gateway/proxy.hpp"
#include "model/load/random.hpp"

namespace peakproof::gateway {

/// Decides what an impairment does to each piece of traffic. It reads no clock.
class Impairer {
public:
    enum class Fate { pass, error, reset };

    void set(std::optional<Impairment> impairment);
    bool active() const { return impairment_.has_value(); }
    /// Changes whenever the impairment does, which ends every wait.
    std::uint64_t generation() const { return generation_; }
    int status() const { return static_cast<int>(impairment_.value_or(Impairment()).status); }

    bool refuses_connection();
    Fate fate_of_exchange(bool is_http_request);
    /// When these bytes may go on.
    Clock::time_point release_of(std::size_t bytes, bool begins_exchange, Clock::time_point now);

    std::int64_t take_count() { return std::exchange(impaired_, 0); }

private:
    bool strikes(double share);

    std::optional<Impairment> impairment_;
    std::uint64_t generation_ = 0;
    Random random_{0, ""};
    Clock::time_point line_free_;
    std::int64_t impaired_ = 0;
};

}  // namespace peakproof::gateway
