#pragma once

#include <map>
#include <string>

namespace peakproof::http {

using Headers = std::map<std::string, std::string>;  ///< Names are in lower case.

struct Response {
    int status = 200;
    std::string body;
    Headers headers;

    bool ok() const { return status >= 200 && status < 300; }
};

}  // namespace peakproof::http
