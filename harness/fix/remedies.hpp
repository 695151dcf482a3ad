#pragma once

// Each gives the ways in which settings could mend one kind of failure, and none where they would only hide it.

#include "harness/fix/situation.hpp"

namespace peakproof::fixing {

using Remedy = Options(Situation& situation, const CheckResult& failure);

// advised.cpp
/// The failure's own fixes that have a value, all together.
Remedy as_advised;
Remedy smaller_pools;

// capacity.cpp
Remedy more_capacity;
Remedy more_partitions;
Remedy start_with_enough;

// scaling.cpp
Remedy unblock_autoscaler;
Remedy keep_one_autoscaler;
Remedy larger_quota;
Remedy scale_sooner;
Remedy lower_target;
Remedy longer_window;
/// Empty unless the autoscaler's own behaviour holds back its steps up.
Options usual_scale_up(Situation& situation, const std::string& workload);

// probes.cpp
Remedy allow_for_start;
Remedy steadier_liveness;
Remedy steadier_readiness;
Remedy add_readiness;
Remedy wait_before_stopping;
/// Empty unless the readiness probe's timing is a good part of `took`.
Options earlier_readiness(Situation& situation, const std::string& workload, Duration took);

// disruption.cpp
Remedy bear_the_loss;
Remedy drop_affinity;

// memory.cpp
Remedy more_memory;
Remedy bound_redis;
Remedy larger_redis;
/// What a developer must do, if a rerun shows that a larger limit only put the trouble off. Else empty.
std::string hidden_leak(Situation& situation, const Step& step);

}  // namespace peakproof::fixing
