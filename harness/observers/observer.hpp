#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "model/history/events.hpp"
#include "model/scenario/scenario.hpp"

namespace peakproof {

struct Recorder {
    std::function<Duration()> now;
    std::function<void(Event)> record;
};

/// Looks at one thing, again and again, on a thread of its own. Construction touches nothing.
class Observer {
public:
    virtual ~Observer() = default;
    virtual SourceId source() const = 0;
    virtual Duration interval() const = 0;
    /// Records what changed. Throws if it could not look, and is then called again.
    virtual void sample(const Recorder& recorder) = 0;
};

using Observers = std::vector<std::unique_ptr<Observer>>;

/// Adds the observers of one kind that a scenario needs.
using ObserverFactory = void(const Scenario& scenario, Observers& observers);

Observers make_observers(const Scenario& scenario);

}  // namespace peakproof
