#include "model/load/script.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/http_message.hpp"
#include "support/text.hpp"

namespace peakproof::http {
namespace {

std::string_view header_in(const std::map<std::string, std::string>& headers, std::string_view name) {
    const auto found = std::ranges::find_if(headers, [&](const auto& header) { return same_name(header.first, name); });
    return found != headers.end() ? std::string_view(found->second) : std::string_view();
}

Escape escape_for(std::string_view content_type) {
    if (content_type.contains("json")) return Escape::json;
    return content_type.contains("x-www-form-urlencoded") ? Escape::url : Escape::none;
}

Template compile_part(std::string_view part, std::string_view text, Template::Names names, Escape escape) try {
    return {text, names, escape};
} catch (const BadInput& error) {
    throw BadInput(fmt::format("in {}: {}", part, error.what()));
}

std::optional<std::string> find_capture(const Capture& capture, const Exchange& answered,
                                        std::optional<json::value>& document) {
    if (!capture.header.empty()) {
        const auto* value = answered.kept_header(capture.header);
        return value != nullptr ? std::optional(*value) : std::nullopt;
    }
    const std::string& body = answered.kept_body;
    if (!capture.json.empty()) {
        std::error_code reads_as_null;
        if (!document) document = json::parse(body, reads_as_null);
        const auto& value = value_at(*document, capture.json);
        return value.is_null() ? std::nullopt : std::optional(cell_text(value));
    }
    const auto before = body.find(capture.between[0]);
    if (before == std::string::npos) return std::nullopt;
    const auto start = before + capture.between[0].size();
    const auto end = body.find(capture.between[1], start);
    return end != std::string::npos ? std::optional(body.substr(start, end - start)) : std::nullopt;
}

// A journey stays on one server for a short while, so Domain, Path and expiry dates are ignored.
void take_cookie(std::map<std::string, std::string>& cookies, std::string_view header) {
    const auto pair = header.substr(0, header.find(';'));
    const auto equals = pair.find('=');
    if (equals == std::string_view::npos || !is_header_value(pair)) return;
    const std::string name(trim(pair.substr(0, equals)));
    const auto value = trim(pair.substr(equals + 1));
    const auto expires_now = [](const std::string& attribute) { return same_name(trim(attribute), "max-age=0"); };
    if (value.empty() || std::ranges::any_of(split(header, ';'), expires_now)) {
        cookies.erase(name);
    } else {
        cookies[name] = value;
    }
}

void add_cookies(std::vector<Header>& headers, const std::map<std::string, std::string>& cookies) {
    const auto given =
        std::ranges::find_if(headers, [](const Header& header) { return same_name(header.first, "cookie"); });
    auto& line = (given != headers.end() ? *given : headers.emplace_back("Cookie", "")).second;
    for (const auto& [name, value] : cookies)
        line.append(line.empty() ? "" : "; ").append(name).append("=").append(value);
}

}  // namespace

bool is_header_value(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char letter) { return std::iscntrl(letter) != 0 && letter != '\t'; });
}

std::map<std::string, std::string> overlay(std::map<std::string, std::string> lower,
                                           const std::map<std::string, std::string>& upper) {
    for (const auto& header : upper)
        std::erase_if(lower, [&](const auto& other) { return same_name(other.first, header.first); });
    lower.insert(upper.begin(), upper.end());
    return lower;
}

Script::Script(const HttpLoad& load, Table data)
    : load_(load), url_(parse_url(load.url)), tags_(load.tags()), data_(std::move(data)) {
    const std::vector<Journey> plain{{.steps = {HttpStep{}}}};
    for (const auto& journey : load.mix.empty() ? plain : load.mix) {
        weight_up_to_.push_back(journey.weight + (weight_up_to_.empty() ? 0 : weight_up_to_.back()));
        auto& steps = journeys_.emplace_back();
        std::vector<std::string> captured;
        for (const auto& step : journey.steps) steps.push_back(compile(step, captured, &step != &journey.steps.back()));
    }
}

std::map<std::string, std::string> Script::headers_for(const HttpStep& settings) const {
    if (!header_in(settings.headers, "host").empty() || header_in(load_.headers, "host").contains("{{")) {
        throw BadInput("the Host header is one for the whole load, and takes no placeholders");
    }
    std::map<std::string, std::string> defaults{{"User-Agent", "peakproof"}};
    if (!url_.credentials.empty()) defaults["Authorization"] = "Basic " + to_base64(url_.credentials);
    auto headers = overlay(overlay(defaults, load_.headers), settings.headers);
    if (load_.oauth2 && !header_in(headers, "authorization").empty()) {
        throw BadInput("'oauth2' sets the Authorization header, so give no other credentials");
    }
    if (load_.http2 && !header_in(headers, "connection").empty()) throw BadInput("HTTP/2 has no Connection header");
    std::erase_if(headers, [](const auto& header) { return same_name(header.first, "host"); });
    return headers;
}

Script::Step Script::compile(const HttpStep& settings, std::vector<std::string>& captured, bool keeps_cookies) const {
    Step step{.method = settings.method.empty() ? load_.method : settings.method,
              .expect = settings.expect.value_or(load_.expect),
              .think = settings.think};
    step.tag = static_cast<std::size_t>(std::ranges::find(tags_, settings.tag.empty() ? load_.tag : settings.tag) -
                                        tags_.begin());

    const Template::Names names{data_.columns, captured};
    step.target = compile_part("the path", settings.path.empty() ? url_.target : settings.path, names, Escape::url);
    if (!std::ranges::all_of(step.target.literal_text(), [](char letter) { return letter > ' ' && letter < '\x7f'; })) {
        throw BadInput("percent-encode spaces and characters outside ASCII in the path");
    }
    const auto headers = headers_for(settings);
    for (const auto& [name, value] : headers)
        step.headers.emplace_back(name, compile_part("a header", trim(value), names, Escape::header));
    step.body = compile_part("the body", settings.body.value_or(load_.body), names,
                             escape_for(header_in(headers, "content-type")));

    if (!load_.pod_header.empty()) step.wanted_headers.push_back(load_.pod_header);
    if (load_.retry.attempts > 1) step.wanted_headers.emplace_back("retry-after");
    if (keeps_cookies) step.wanted_headers.emplace_back("set-cookie");
    for (const auto& [name, capture] : settings.capture) {
        if (!std::ranges::contains(captured, name)) captured.push_back(name);
        step.captures.emplace_back(std::ranges::find(captured, name) - captured.begin(), capture);
        if (!capture.header.empty()) step.wanted_headers.push_back(capture.header);
        step.wants_body = step.wants_body || capture.header.empty();
    }
    return step;
}

void Script::begin(Progress& progress, std::int64_t number, Random& random) const {
    progress.number = number;
    progress.step = 0;
    progress.cookies.clear();
    if (journeys_.size() == 1) return;
    const auto chosen = std::ranges::lower_bound(weight_up_to_, random.fraction() * weight_up_to_.back());
    progress.journey = static_cast<std::size_t>(chosen - weight_up_to_.begin());
}

void Script::write_request(Exchange& exchange, const Progress& progress, std::string_view bearer,
                           Random& random) const {
    const Step& step = step_of(progress);
    const Template::Values values{progress.number, data_, progress.captures, random};
    exchange.method = step.method;
    step.target.render(exchange.target, values);
    step.body.render(exchange.body, values);
    exchange.headers.resize(step.headers.size());
    for (auto&& [header, source] : std::views::zip(exchange.headers, step.headers)) {
        header.first = source.first;
        source.second.render(header.second, values);
    }
    if (!bearer.empty()) exchange.headers.emplace_back("Authorization", bearer);
    if (!progress.cookies.empty()) add_cookies(exchange.headers, progress.cookies);
    exchange.wanted_headers = step.wanted_headers;
    exchange.wanted_text = step.expect.body_contains;
    exchange.wants_body = step.wants_body;
}

std::string Script::judge(const Exchange& answered, Progress& progress) const {
    const Step& step = step_of(progress);
    if (!step.expect.allows_status(answered.status)) return fmt::format("status_{}", answered.status);
    if (!answered.found_text) return "wrong_body";
    std::optional<json::value> document;
    for (const auto& [index, capture] : step.captures) {
        auto value = find_capture(capture, answered, document);
        if (!value) return "capture_missing";
        if (progress.captures.size() <= index) progress.captures.resize(index + 1);
        progress.captures[index] = std::move(*value);
    }
    for (const auto& [name, value] : answered.kept_headers) {
        if (name == "set-cookie") take_cookie(progress.cookies, value);
    }
    return {};
}

std::optional<Duration> Script::advance(Progress& progress) const {
    if (progress.step + 1 == journeys_[progress.journey].size()) return std::nullopt;
    return journeys_[progress.journey][progress.step++].think;
}

}  // namespace peakproof::http
