#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/load/results.hpp"

namespace peakproof {

/// A whole load in one window, as `load` and `produce` print it.
class Summary {
public:
    void add(const LoadWindow& window);
    void set_length(Duration length) { length_ = length; }  ///< Of the schedule; rates are taken over it.

    const LoadWindow& total() const { return total_; }
    /// Why the figures say little about the server, if the load was not delivered.
    std::optional<std::string> shortfall(bool paced = true) const;  ///< An unpaced load cannot be late.

    json::object to_json(std::uint64_t seed) const;
    std::string to_text(std::string_view noun) const;

private:
    double requested_rate() const;
    double achieved_rate() const;

    LoadWindow total_;
    std::map<std::string, LoadWindow> by_tag_;
    Duration length_ = 1s;
    Duration last_second_ = Duration::min();
    Duration last_lateness_{};
};

}  // namespace peakproof
