#pragma once

#include <thread>

#include "harness/observers/observer.hpp"

namespace peakproof {

/// Samples each observer at its interval until destroyed, and records its Coverage.
class ObserverRunner {
public:
    ObserverRunner(Observers observers, Recorder recorder);
    ~ObserverRunner();

private:
    Recorder recorder_;
    Observers observers_;
    std::vector<std::jthread> threads_;
};

}  // namespace peakproof
