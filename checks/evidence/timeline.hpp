#pragma once

#include <algorithm>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history/history.hpp"

namespace peakproof::inline facts {

struct Span {
    Duration from{};
    Duration to{};

    Duration length() const { return to - from; }
    bool contains(Duration at) const { return from <= at && at <= to; }
    bool overlaps(Span other) const { return from <= other.to && other.from <= to; }
    Duration shared_with(Span other) const {
        return std::max(Duration{}, std::min(to, other.to) - std::max(from, other.from));
    }
    Span widened(Duration before, Duration after) const { return {from - before, to + after}; }
};

/// Widens `span` to take in `more`, or begins it there.
inline void extend(std::optional<Span>& span, Span more) {
    span = span ? Span{std::min(span->from, more.from), std::max(span->to, more.to)} : more;
}

/// From the start of the load until the observers stopped.
Span timeline(const History& history);

/// Whether the cluster was peakproof's own, on one machine.
bool on_lab(const History& history);

/// As people count: "0:52", from the start of the load.
std::string moment(const History& history, Duration at);

/// Seconds from the start of the load, to the millisecond, for evidence.
json::value offset_json(const History& history, std::optional<Duration> at);
json::value seconds_json(std::optional<Duration> length);

/// From when a fault was applied until it was undone, or until the end if it never was.
std::optional<Span> fault_span(const History& history, const std::string& fault);

/// Each named object's last state at or before `at`.
template <class State>
std::map<std::string, const State*> states_at(const History& history, Duration at) {
    std::map<std::string, const State*> states;
    for (const auto& state : history.all<State>()) {
        if (state.at <= at) states[state.name] = &state;
    }
    return states;
}

struct NoWhole {};

/// A share of nothing is no number, so the caller must say what it takes that to mean.
inline std::expected<double, NoWhole> ratio(std::int64_t part, std::int64_t whole) {
    if (whole <= 0) return std::unexpected(NoWhole{});
    return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace peakproof::inline facts
