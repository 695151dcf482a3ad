#pragma once

#include <list>

#include "forecast/tier.hpp"

namespace peakproof::forecast {

/// A server's connections: each pod holds its own from its start until it is gone.
class DatabaseModel {
public:
    DatabaseModel(std::string name, const Calibration& calibration, const std::list<Tier>& tiers,
                  Tier::Surroundings around);

    /// With none, the limit is lifted.
    void limit_to(std::optional<std::int64_t> connections);
    void take(std::int64_t connections);
    void advance();

    std::int64_t most_wanted() const { return most_wanted_; }
    bool has_refused() const { return has_refused_; }
    std::int64_t usable() const;
    /// The largest share of the usable connections of the moment that was wanted.
    double tightest() const { return tightest_; }

private:
    /// One client's connections.
    struct Holder {
        std::int64_t held = 0;
        std::int64_t wanted = 0;
        std::string address;
    };

    std::int64_t each_pod(const Tier& tier) const;
    std::int64_t capacity() const;
    void follow_pods(ConnectionsChanged& changes);
    void hold(Holder& holder, std::int64_t count, ConnectionsChanged& changes);

    std::string name_;
    const DatabaseCalibration& measured_;
    const std::list<Tier>& tiers_;
    Tier::Surroundings around_;
    DatabaseLimits unfaulted_, limits_;
    Holder fault_{.address = "a fault"};
    Holder others_{.wanted = measured_.others, .address = "others"};
    std::map<const Tier*, std::map<std::int64_t, Holder>> pods_;  ///< By each pod's number.
    std::int64_t total_ = 0;
    bool at_rest_ = false;  ///< Every pod has what it wants, and none is coming or going.
    bool has_refused_ = false;
    Duration next_refusal_{};
    std::int64_t most_wanted_ = 0;
    double tightest_ = 0;
    std::set<std::string> past_proof_;  ///< Workloads whose pools may have grown beyond what was measured.
};

}  // namespace peakproof::forecast
