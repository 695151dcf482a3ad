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

/// The run's gateways.
struct Relays {
    std::vector<std::string> addresses;
    /// The real client of each connection that a gateway made from these ports, or nothing. Throws if it cannot ask.
    std::function<std::vector<std::string>(const std::string& address, const std::vector<std::uint16_t>& ports)>
        clients_behind;
};

/// Looks at one thing, again and again, on a thread of its own. Construction touches nothing.
class Observer {
public:
    virtual ~Observer() = default;
    virtual SourceId source() const = 0;
    virtual Duration interval() const = 0;
    /// Records what changed. Throws if it could not look, and is then called again.
    virtual void sample(const Recorder& recorder) = 0;
    /// Whether a sample lasts its whole interval. If so, the one that is under way when the run ends is the last.
    virtual bool is_continuous() const { return false; }
    /// For one whose server may see a gateway in place of its clients. It is called before the first sample.
    virtual void see_through(const Relays& /*relays*/) {}
};

using Observers = std::vector<std::unique_ptr<Observer>>;

/// Adds the observers of one kind that a scenario needs.
using ObserverFactory = void(const Scenario& scenario, Observers& observers);

Observers make_observers(const Scenario& scenario);

}  // namespace peakproof
