#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/history/events.hpp"

namespace peakproof {

/// Tells a pod that crashes for good from one that crashes until something else is there, before the load.
class CrashLoops {
public:
    /// What else is under way, on which a pod may be waiting.
    enum class Pending { nothing, workloads, job };

    /// `achieved` counts the workloads that have been Ready and the Jobs that have ended well.
    void see(const std::vector<PodState>& pods, std::size_t achieved, Duration now);

    /// A pod that has crashed too often, and again since the last thing that it could have been waiting for.
    std::optional<PodState> hopeless(Pending pending) const;
    /// A pod that has crashed and has yet to stay up, in words, or nothing.
    std::string unsteady(Duration now) const;
    /// The workloads of the pods that have crashed.
    std::set<std::string> crashed() const;

private:
    struct Seen {
        PodState pod;
        std::int64_t excused = 0;  ///< Its lives that began before the last achievement.
        std::optional<Duration> crashed_at;
    };

    std::map<std::string, Seen> pods_;  ///< By uid.
    std::size_t achieved_ = 0;
    Duration achieved_at_{};
};

/// How often its containers have died.
std::int64_t deaths_of(const PodState& pod);

/// The kubelet restarts a container at once, and then after 10 s, so the third death comes within seconds.
inline constexpr std::int64_t deaths_in_a_loop = 3;

}  // namespace peakproof
