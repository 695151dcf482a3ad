#include "generators/http/http_load.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <strings.h>

#include "generators/http/url.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

bool is_token(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("!#$%&'*+-.^_`|~").contains(static_cast<char>(letter));
    });
}

bool is_header_value(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char letter) { return std::iscntrl(letter) != 0 && letter != '\t'; });
}

}  // namespace

void HttpLoad::describe(Fields& fields) {
    fields.required("url", url, "Where requests go, such as http://service/path.");
    fields.optional("method", method, "The request method; GET by default.");
    fields.optional("headers", headers, "Request headers.");
    fields.optional("body", body, "The request body.");
    fields.optional("timeout", timeout, "How long a request may take, from its scheduled start; 5s by default.");
    fields.optional("connection_lifetime", connection_lifetime,
                    "Replace connections this old, so new pods get traffic.");
    fields.optional("pod_header", pod_header, "The response header that names the serving pod.");

    try {
        http::parse_url(url);
    } catch (const BadInput& error) {
        fields.demand(false, "url", error.what());
    }
    fields.demand(is_token(method), "method", "expected one word, such as POST");
    for (const auto& [name, value] : headers) {
        fields.demand(is_token(name), "headers", "a header's name may hold only letters, digits and dashes");
        if (!is_token(name)) continue;
        fields.demand(is_header_value(value), "headers",
                      fmt::format("{} holds a line break or control character", name));
        fields.demand(
            ::strcasecmp(name.c_str(), "content-length") != 0 && ::strcasecmp(name.c_str(), "transfer-encoding") != 0,
            "headers", fmt::format("leave out {}; it is worked out from the body", name));
    }
    fields.demand(timeout >= 1ms && timeout <= 10min, "timeout", "must be from 1ms to 10m");
    fields.demand(pod_header.empty() || is_token(pod_header), "pod_header", "expected a header's name, such as X-Pod");
}

}  // namespace peakproof
