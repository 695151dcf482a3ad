#pragma once

#include "checks/audit/report.hpp"
#include "manifests/container.hpp"

namespace peakproof::audit {

/// A `worker` is a pod's main container that takes no requests. A `helper` is a sidecar, or a Job's container.
enum class Role { server, worker, helper };

/// How many processes the container forks, each with a pool of its own.
Figure processes_in(const Container& container, const std::vector<Variable>& settings, Role role = Role::server);

bool runs_web_server(const Container& container);
/// Whether its own `env`, and no shared ConfigMap, has a web server's number of workers.
bool sets_own_workers(const Container& container);
/// Whether gunicorn or uWSGI is told to read a file of settings.
bool has_server_file(const Container& container, const std::vector<Variable>& settings);

/// How much one process may do at once, where a setting plainly says so.
std::optional<Figure> threads_in(const Container& container, const std::vector<Variable>& settings);

/// The setting, if any, that is named for the threads of gunicorn or uWSGI.
const Variable* wsgi_threads(const std::vector<Variable>& settings);

bool is_sidekiq(const Container& container);
bool is_celery_worker(const Container& container);
/// Its concurrency then counts threads, or green threads.
bool is_celery_in_one_process(const Container& container, const std::vector<Variable>& settings);

}  // namespace peakproof::audit
