#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/audit/consumers.hpp"
#include "checks/audit/model.hpp"
#include "harness/init/task_queues.hpp"

namespace peakproof {

struct HttpService {
    const audit::Workload* workload = nullptr;
    std::string name;
    std::string port;
    std::string path = "/";             ///< The one that is known to answer, where one is.
    bool is_declared = true;            ///< Otherwise the manifests hold no Service, and the name is a guess.
    std::string host_header;            ///< Which that path is asked with.
    bool is_front_door = false;         ///< An Ingress, a route or its own type lets traffic in from outside.
    std::vector<HttpService> backends;  ///< Where it is a reverse proxy.
};

struct SurveyedDatabase {
    const audit::Budget* budget = nullptr;
    const audit::Workload* server = nullptr;
    std::string name;
    std::string client_secret;  ///< NAME/KEY of a URL that a client logs in with, or empty.
};

/// What in a set of manifests can be loaded, faulted and checked.
struct Survey {
    std::vector<HttpService> entry_points;  ///< Front doors first, then those that no workload or proxy names.
    std::vector<HttpService> dependencies;
    std::vector<SurveyedDatabase> databases;
    std::vector<std::pair<const audit::Workload*, audit::Consumer>> consumers;  ///< All on the same brokers.
    std::vector<TaskQueue> task_queues;
};

Survey survey(const std::vector<yaml::Node>& objects, const audit::Model& model,
              const std::vector<audit::Budget>& budgets);

/// Each ${name} outside scripts and files, with the default that a peakproof.dev/params annotation gives it.
std::map<std::string, std::optional<std::string>> params_in(const std::vector<yaml::Node>& objects);

}  // namespace peakproof
