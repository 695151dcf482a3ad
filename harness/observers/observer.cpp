#include "harness/observers/observer.hpp"

namespace peakproof {

ObserverFactory add_postgres_observers;
ObserverFactory add_canary_observers;
ObserverFactory add_count_observers;
ObserverFactory add_lag_observers;

Observers make_observers(const Scenario& scenario) {
    Observers observers;
    for (auto* add : {
             add_postgres_observers,
             add_canary_observers,
             add_count_observers,
             add_lag_observers,
         }) {
        add(scenario, observers);
    }
    return observers;
}

}  // namespace peakproof
