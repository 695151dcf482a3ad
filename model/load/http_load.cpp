#include "model/load/http_load.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "model/load/script.hpp"
#include "support/demand.hpp"
#include "support/http_message.hpp"

namespace peakproof {
namespace {

using http::same_name;

bool is_token(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("!#$%&'*+-.^_`|~").contains(static_cast<char>(letter));
    });
}

void check_headers(Fields& fields, const std::map<std::string, std::string>& headers) {
    for (const auto& [name, value] : headers) {
        fields.demand(is_token(name), "headers", "a header's name may hold only letters, digits and dashes");
        if (!is_token(name)) continue;
        fields.demand(http::is_header_value(value), "headers",
                      fmt::format("{} holds a line break or control character", name));
        fields.demand(!same_name(name, "content-length") && !same_name(name, "transfer-encoding"), "headers",
                      fmt::format("leave out {}; it is worked out from the body", name));
    }
}

}  // namespace

void Expectation::describe(Fields& fields) {
    fields.optional("status", status, "The statuses that count as success; any 2xx, and 304, by default.");
    fields.optional("body_contains", body_contains, "Text that the body must hold.");
    fields.demand(std::ranges::all_of(status, [](std::int64_t code) { return code >= 100 && code <= 599; }), "status",
                  "expected statuses from 100 to 599");
}

bool Expectation::allows_status(int answered) const {
    return status.empty() ? answered / 100 == 2 || answered == 304 : std::ranges::contains(status, answered);
}

void Capture::describe(Fields& fields) {
    fields.optional("json", json, "A JSON Pointer into the body, such as /items/0/id.");
    fields.optional("header", header, "The name of a response header.");
    fields.optional("between", between, "The texts that come before and after the value in the body.");
    fields.demand(int{!json.empty()} + int{!header.empty()} + int{!between.empty()} == 1, "",
                  "give one of 'json', 'header' and 'between'");
    fields.demand(json.empty() || json.starts_with('/'), "json", "expected a JSON Pointer, such as /items/0/id");
    fields.demand(between.empty() || between.size() == 2, "between", "expected two texts");
}

void HttpStep::describe(Fields& fields) {
    fields.optional("tag", tag, "A name that results are kept under, and that an SLO can select.");
    fields.optional("path", path, "The path and query, in place of the URL's.");
    fields.optional("method", method, "The request method, in place of the load's.");
    fields.optional("headers", headers, "Request headers, on top of the load's.");
    fields.optional("body", body, "The request body, in place of the load's.");
    fields.optional("expect", expect, "What makes an answer a success, in place of the load's.");
    fields.optional("capture", capture, "Values to take from the answer, for later steps to use as {{name}}.");
    fields.optional("think", think, "The pause before the next step.");
    fields.demand(path.empty() || path.starts_with('/'), "path", "must begin with /");
    fields.demand(method.empty() || is_token(method), "method", "expected one word, such as POST");
    fields.demand(think <= 10min, "think", "must be at most 10m");
    check_headers(fields, headers);
}

void Journey::describe(Fields& fields) {
    HttpStep whole;
    fields.optional("weight", weight, "Its share of arrivals, against the other entries' weights; 1 by default.");
    fields.optional("steps", steps, "Requests that follow each other and share cookies. A failure ends the journey.");
    whole.describe(fields);
    fields.demand(weight > 0, "weight", "must be above zero");
    for (const auto* key : {"path", "method", "body", "expect", "capture", "think"}) {
        fields.demand(steps.empty() || !fields.given(key), key, "belongs in one of the steps");
    }
    if (steps.empty()) steps.push_back(whole);
    for (auto& step : steps) {
        if (step.tag.empty()) step.tag = whole.tag;
        step.headers = http::overlay(whole.headers, step.headers);
    }
}

void RetryPolicy::describe(Fields& fields) {
    fields.required("attempts", attempts, "Tries in all, for a request that gets no answer, or 429, 502, 503 or 504.");
    fields.optional("backoff", backoff,
                    "The pause before the first retry, doubled for each after it; 100ms by default.");
    fields.optional("max_backoff", max_backoff, "The longest pause, Retry-After included; 10s by default.");
    fields.optional("jitter", jitter, "Pause for a random part of the backoff; true by default.");
    fields.optional("retry_after", retry_after, "Add the seconds in a Retry-After header; true by default.");
    fields.demand(attempts >= 1 && attempts <= 100, "attempts", "must be from 1 to 100");
    fields.demand(max_backoff <= 10min, "max_backoff", "must be at most 10m");
}

void OAuth2::describe(Fields& fields) {
    fields.required("url", url, "The token endpoint.");
    fields.required("client_id", client_id, "The client's identifier.");
    fields.required("client_secret", client_secret, "The client's secret.");
    fields.optional("scope", scope, "The scopes to ask for, with spaces between them.");
    demand_success(fields, "url", [&] { http::parse_url(url); });
}

void TlsSettings::describe(Fields& fields) {
    fields.optional("ca", ca, "Authorities to trust in place of the system's, in PEM, as {file: PATH}.");
    fields.optional("certificate", certificate, "A client certificate and its chain, in PEM.");
    fields.optional("key", key, "The client certificate's private key, in PEM.");
    fields.optional("insecure", insecure, "Do not verify the server's certificate.");
    for (const auto& [name, pem] : {std::pair("ca", ca), std::pair("certificate", certificate)}) {
        fields.demand(pem.empty() || pem.contains("-----BEGIN"), name,
                      "expected PEM text; for a file, write {file: PATH}");
    }
    fields.demand(certificate.empty() == key.empty(), "key", "'certificate' and 'key' go together");
    fields.demand(!insecure || ca.empty(), "insecure", "would leave 'ca' unused");
}

void HttpLoad::describe(Fields& fields) {
    fields.required("url", url, "Where requests go, such as http://service/path.");
    fields.optional("method", method, "The request method; GET by default.");
    fields.optional("headers", headers, "Request headers.");
    fields.optional("body", body, "The request body.");
    fields.optional("timeout", timeout, "How long a request may take, from its scheduled start; 5s by default.");
    fields.optional("connection_lifetime", connection_lifetime,
                    "Replace connections by this age, so new pods get traffic.");
    fields.optional("pod_header", pod_header, "The response header that names the serving pod.");
    fields.optional("tag", tag, "A name for requests that have no tag of their own.");
    fields.optional("expect", expect, "What makes an answer a success.");
    fields.optional("mix", mix, "Requests and journeys, of which each arrival takes one by weight.");
    fields.optional("data", data, "Rows for {{data.COLUMN}}, as {file: PATH}: CSV or JSON Lines.");
    fields.optional("retry", retry, "Retry as a client would. By default nothing is retried.");
    fields.optional("oauth2", oauth2, "Send a bearer token, fetched and renewed with client credentials.");
    fields.optional("tls", tls, "Trust and identity for an https URL.");
    fields.optional("http2", http2, "Speak HTTP/2: by ALPN for https, with prior knowledge for http.");
    fields.optional("streams", streams, "With 'http2': the most requests at once on a connection; 100 by default.");
    fields.optional("connections", connections, "The most connections to hold open; 10,000 by default.");
    fields.optional("dns_refresh", dns_refresh, "How often to look the host up again; 5s by default.");
    fields.optional("io_uring", io_uring, "Use io_uring where the kernel allows it, otherwise epoll; true by default.");

    fields.demand(is_token(method), "method", "expected one word, such as POST");
    check_headers(fields, headers);
    fields.demand(timeout >= 1ms && timeout <= 10min, "timeout", "must be from 1ms to 10m");
    fields.demand(pod_header.empty() || is_token(pod_header), "pod_header", "expected a header's name, such as X-Pod");
    fields.demand(connections >= 1 && connections <= 1'000'000, "connections", "must be from 1 to 1,000,000");
    fields.demand(!fields.given("streams") || (http2 && streams >= 1 && streams <= 10'000), "streams",
                  "goes with 'http2', from 1 to 10,000");
    fields.demand(dns_refresh >= 100ms, "dns_refresh", "must be at least 100ms");
    fields.demand(tags().size() <= 100, "mix", "may use at most 100 tags");

    Table rows;
    http::Url parsed;
    demand_success(fields, "url", [&] { parsed = http::parse_url(url); });
    demand_success(fields, "data", [&] { rows = parse_data(data); });
    const bool readable = !parsed.host.empty() && (data.empty() || rows.rows() > 0);
    if (readable) demand_success(fields, "", [&] { http::Script(*this, std::move(rows)); });
}

http::Url HttpLoad::server() const {
    auto server = http::parse_url(url);
    for (const auto& [name, value] : headers) {
        if (same_name(name, "host")) server.authority = value;
    }
    return server;
}

std::vector<std::string> HttpLoad::tags() const {
    std::set<std::string> tags;
    if (mix.empty()) tags.insert(tag);
    for (const auto& journey : mix) {
        for (const auto& step : journey.steps) tags.insert(step.tag.empty() ? tag : step.tag);
    }
    return {tags.begin(), tags.end()};
}

}  // namespace peakproof
