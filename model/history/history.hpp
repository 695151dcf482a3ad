#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <vector>

#include <boost/mp11/algorithm.hpp>

#include "model/history/events.hpp"

namespace peakproof {

template <class T>
struct Timed : T {
    Duration at;
};

/// A run's events, by type and in time order.
class History {
public:
    Header header;
    bool cut_short = false;  ///< The file ended in the middle of a record or frame.

    template <class T>
    void add(Duration at, T event) {
        auto& events = std::get<Series<T>>(series_);
        const auto earlier =
            std::find_if(events.rbegin(), events.rend(), [&](const auto& other) { return other.at <= at; });
        events.insert(earlier.base(), Timed<T>{std::move(event), at});
        end_ = std::max(end_, at);
    }

    template <class T>
    const std::vector<Timed<T>>& all() const {
        return std::get<Series<T>>(series_);
    }

    std::optional<Duration> began(Phase phase) const {
        const auto& phases = all<PhaseBegan>();
        const auto found = std::ranges::find(phases, phase, &PhaseBegan::phase);
        return found != phases.end() ? std::optional(found->at) : std::nullopt;
    }

    Duration end() const { return end_; }

private:
    template <class T>
    using Series = std::vector<Timed<T>>;

    boost::mp11::mp_rename<boost::mp11::mp_transform<Series, Event>, std::tuple> series_;
    Duration end_{};
};

}  // namespace peakproof
