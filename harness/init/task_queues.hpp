#pragma once

#include <optional>
#include <string>

#include "checks/audit/model.hpp"

namespace peakproof {

/// The first queue that a Celery worker takes tasks from. On Redis that is a list of the queue's name.
struct TaskQueue {
    const audit::Workload* worker = nullptr;
    std::string name;
    std::string host;  ///< Empty unless the manifests show a Redis broker.
    std::string port;
    std::int64_t database = 0;
    bool needs_password = false;
    std::string secret;  ///< NAME/KEY, where a Secret holds the broker's URL.
};

std::optional<TaskQueue> task_queue_of(const audit::Workload& workload);

}  // namespace peakproof
