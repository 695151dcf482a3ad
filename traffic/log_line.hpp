#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "traffic/texts.hpp"

namespace peakproof::traffic {

struct LoggedRequest {
    std::string_view method;
    Target target;  ///< Its host is ingress-nginx's upstream, where the line names no other.
    int status = 200;
    std::optional<double> time;  ///< Unix time.
    bool from_probe = false;
    bool has_status = true;
};

/// Reads the lines of nginx, Apache, ingress-nginx, Envoy and AWS's load balancers, and JSON Lines.
class LogLineReader {
public:
    LogLineReader();
    ~LogLineReader();

    /// Nothing for a line that is not about a request. What it gives is valid as long as the line, until the next call.
    std::optional<LoggedRequest> read(std::string_view line);

private:
    struct JsonParser;

    std::optional<LoggedRequest> read_text(std::string_view line);
    std::optional<LoggedRequest> read_json(std::string_view line);
    std::optional<double> read_time(std::string_view text);

    std::unique_ptr<JsonParser> json_;
    std::string last_time_text_;
    std::optional<double> last_time_;
};

}  // namespace peakproof::traffic
