#pragma once

#include <set>
#include <string>
#include <vector>

#include "checks/audit/consumers.hpp"
#include "checks/audit/model.hpp"

namespace peakproof {

struct HttpService {
    const audit::Workload* workload = nullptr;
    std::string name;
    std::string port;
    std::string path = "/";             ///< The one that is known to answer, where one is.
    bool is_declared = true;            ///< Otherwise the manifests hold no Service, and the name is a guess.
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
    std::vector<HttpService> entry_points;  ///< No other workload or proxy names them. Autoscaled ones come first.
    std::vector<HttpService> dependencies;
    std::vector<SurveyedDatabase> databases;
    std::vector<std::pair<const audit::Workload*, audit::Consumer>> consumers;  ///< All on the same brokers.
};

Survey survey(const audit::Model& model, const std::vector<audit::Budget>& budgets);

/// Each ${name} outside scripts and files, with the default that a peakproof.dev/params annotation gives it.
std::map<std::string, std::optional<std::string>> params_in(const std::vector<yaml::Node>& objects);

}  // namespace peakproof
