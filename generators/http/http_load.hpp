#pragma once

#include <map>
#include <optional>
#include <string>

#include "generators/generator.hpp"
#include "generators/rate_plan.hpp"

namespace peakproof {

struct HttpLoad {
    std::string url;
    std::string method = "GET";
    std::map<std::string, std::string> headers;
    std::string body;
    Duration timeout = 5s;
    std::optional<Duration> connection_lifetime;
    std::string pod_header;  ///< The response header that names the serving pod, if there is one.

    void describe(Fields& fields);
};

void generate_http(const HttpLoad& load, const RatePlan& plan, const LoadContext& context);

}  // namespace peakproof
