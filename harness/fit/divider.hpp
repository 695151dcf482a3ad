#pragma once

#include <string>

#include "model/history/events.hpp"

namespace peakproof::fit {

/// Which way a figure makes a run harder to pass.
enum class Harder { when_lower, when_higher };

/// Divides production's figures by one factor, rounds each against the application where it can, and keeps a list.
class Divider {
public:
    explicit Divider(double divisor) : model_{.divisor = divisor}, tightest_(divisor) {}

    double divisor() const { return model_.divisor; }
    const ScaleModel& model() const { return model_; }

    /// A count that stays at least 1, unless it was 0. `part` needs only its name.
    std::int64_t count(ScaleModel::Part part, std::int64_t production, Harder harder);
    /// The most pods that a workload may have. Fewer pods hold less of whatever they share, so `shared` follows suit.
    std::int64_t most_pods(ScaleModel::Part part, std::int64_t production);
    /// An allowance that is nothing, where production has less than one of the model's stands for.
    std::int64_t room(std::string what, std::int64_t production);
    /// A limit that pods use up, such as connections. A server keeps `reserve` of it for itself, at any size.
    std::int64_t shared(std::string what, std::int64_t production, std::int64_t reserve = 0);
    double rate(std::string what, double production);

    /// The part that `most_pods` noted for a workload, or null.
    const ScaleModel::Part* pods_of(const std::string& workload) const;

    /// For what the caller has worked out itself.
    void note(ScaleModel::Part part) { model_.parts.push_back(std::move(part)); }
    void leave_whole(std::string what) { model_.left_whole.push_back(std::move(what)); }

private:
    std::int64_t divided(ScaleModel::Part part, std::int64_t production, double divisor, Harder harder);

    ScaleModel model_;
    double tightest_;  ///< The most that any workload's pods were divided by.
};

}  // namespace peakproof::fit
