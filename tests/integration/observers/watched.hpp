#pragma once

#include "harness/observers/observer.hpp"

namespace peakproof {

/// One of a scenario's observers and what it has recorded. Each sample moves the clock on by a second.
class Watched {
public:
    explicit Watched(std::unique_ptr<Observer> observer) : observer_(std::move(observer)) {}
    Watched(const Scenario& scenario, const std::string& name) {
        for (auto& observer : make_observers(scenario)) {
            if (observer->source().name() == name) observer_ = std::move(observer);
        }
        if (!observer_) throw std::runtime_error("no observer is named " + name);
    }

    void sample() {
        now_ += 1s;
        observer_->sample({[this] { return now_; }, [this](Event event) { events_.push_back(std::move(event)); }});
    }

    template <class T>
    std::vector<T> all() const {
        std::vector<T> found;
        for (const auto& event : events_) {
            if (const auto* wanted = std::get_if<T>(&event)) found.push_back(*wanted);
        }
        return found;
    }

private:
    std::unique_ptr<Observer> observer_;
    Duration now_{};
    std::vector<Event> events_;
};

}  // namespace peakproof
