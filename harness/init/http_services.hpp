#pragma once

#include <string>
#include <vector>

#include "checks/audit/model.hpp"

namespace peakproof {

/// A Service that speaks HTTP, and what to ask it.
struct HttpService {
    const audit::Workload* workload = nullptr;
    const manifest::Object* service = nullptr;  ///< Null where an operator makes it, or the name is a guess.
    std::string name;
    std::string port;
    std::string path = "/";
    bool is_probed = false;   ///< A probe asks for that path, so it is known to answer.
    bool is_declared = true;  ///< Otherwise the manifests hold no Service, and the name is a guess.
    bool has_tls = false;
    std::string host_header;               ///< Which that path is asked with.
    bool is_front_door = false;            ///< An Ingress, a route or a Service's type lets traffic in to its workload.
    bool is_internal = false;              ///< It serves only metrics or a webhook.
    std::vector<std::string> route_hosts;  ///< Under which routes lead to it. A "*." takes any beneath.
    std::vector<std::string> route_paths;  ///< Of the same routes.
    std::string passed_over;               ///< The front door, if that is another Service or port.
    bool is_for_management = false;        ///< By the port's name.
    bool may_refuse = false;  ///< The probes ask at such a port, so nothing shows a path that this one answers.
    std::string queue;        ///< For a worker that serves no HTTP, the kind of queue that it scales on.
    std::vector<HttpService> backends;  ///< Where it is a reverse proxy.
};

/// One for each workload that has a Service for HTTP, and one for each such Service. Unless the load `has_paths` of its
/// own, a port whose probe shows a path goes before the front door's. `model` is that of `objects`.
std::vector<HttpService> http_services(const std::vector<yaml::Node>& objects, const audit::Model& model,
                                       bool has_paths);

}  // namespace peakproof
