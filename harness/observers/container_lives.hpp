#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/history/events.hpp"

namespace peakproof {

/// Turns the successive states of pods into the starts and ends of their containers, each told once.
class ContainerLives {
public:
    /// `state` is what `pod` was reduced to. A container that was running when its pod vanished ends with the code -1.
    std::vector<Event> see(const json::value& pod, const PodState& state, bool deleted);

private:
    std::map<std::string, std::map<std::string, bool>> ended_;  ///< By pod uid, then container id.
};

}  // namespace peakproof
