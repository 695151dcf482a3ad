#include "traffic/har_steps.hpp"

#include <cmath>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "model/load/script.hpp"
#include "model/load/table.hpp"
#include "model/load/words.hpp"
#include "support/text.hpp"
#include "traffic/har_captures.hpp"
#include "traffic/shapes.hpp"
#include "traffic/texts.hpp"

namespace peakproof::traffic {
namespace {

// A shorter gap is the browser's own, and a longer one was the person who recorded it looking elsewhere.
constexpr double shortest_think = 0.1;
constexpr double longest_think = 5;

/// Those that the browser or a proxy adds, that the generator works out, or that hold a cache's or a trace's state.
bool is_incidental_header(std::string_view name) {
    static constexpr std::string_view names =
        "host connection content-length transfer-encoding accept-encoding accept-language user-agent referer origin "
        "cookie cache-control pragma priority dnt te upgrade-insecure-requests keep-alive if-none-match "
        "if-modified-since range traceparent tracestate baggage sentry-trace newrelic forwarded x-real-ip via expect";
    return is_listed(name, names) ||
           name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") != std::string_view::npos ||
           std::ranges::any_of(std::array{"sec-", "proxy-", "x-forwarded-", "x-datadog-", "x-b3-"},
                               [&](const char* start) { return name.starts_with(start); });
}

/// What a member is, where its own key does not say: "number" in "card", or "value" beside `"name": "password"`.
std::string name_of_member(const json::value& object, std::string_view parent, const std::string& key) {
    if (names_secret(key)) return key;
    if (is_listed(key, "value data")) {
        if (names_secret(parent)) return std::string(parent);
        for (const auto* pointer : {"/name", "/field"}) {
            if (auto label = text_at(object, pointer); names_secret(label) || stand_in_for(label)) return label;
        }
    }
    const auto whole = fmt::format("{}_{}", parent, key);
    return any_word_listed(parent, "card address") && (names_secret(whole) || stand_in_for(whole)) ? whole : key;
}

enum class Place { url, text };

class JourneyWriter {
public:
    JourneyWriter(const std::vector<const HarEntry*>& kept, const std::vector<HarEntry>& recorded, Drafter& drafter)
        : drafter_(drafter), secrets_(recorded), captures_(steps_, secrets_) {
        for (const auto* entry : kept) set_cookies_.insert_range(std::views::keys(entry->answer.cookies));
    }

    void add(const HarEntry& entry) {
        if (entry_ != nullptr) {
            const double gap = std::min(entry.started - entry_->ended, longest_think);
            if (gap >= shortest_think) steps_.back().think = from_seconds(std::round(gap * 10) / 10);
        }
        entry_ = &entry;
        logs_in_ = std::ranges::any_of(words_of(entry.request.body + ' ' + entry.query), [](const std::string& word) {
            return is_listed(word, "password passwd pass pwd passwort");
        });
        HttpStep step{.tag = entry.method + ' ', .method = entry.method};
        write_path(step);
        if (const auto query = form(entry.query); !query.empty()) step.path += '?' + query;
        write_headers(step);
        if (!entry.request.body.empty()) step.body = body();
        if (entry.status >= 300 && entry.status != 304) step.expect = Expectation{{entry.status}};
        if (fixed_) fixed_ids_.insert(step.tag);
        fixed_ = false;
        if (tags_.size() < most_routes) tags_.insert(step.tag);
        if (!tags_.contains(step.tag)) step.tag = "other";
        steps_.push_back(std::move(step));
        captures_.add_answer(entry);
    }

    void finish() {
        if (captures_.count() > 0)
            drafter_.note(
                fmt::format("{} carried from answers to later requests.",
                            captures_.count() == 1 ? "1 value is" : fmt::format("{} values are", captures_.count())));
        if (!fixed_ids_.empty())
            drafter_.note(
                fmt::format("No answer gave the ids in {}, so the deployment must have those that were recorded.",
                            listed({fixed_ids_.begin(), fixed_ids_.end()})));
        if (!made_up_.empty())
            drafter_.note(fmt::format("Made-up values stand in for {}; --personal-data keeps the recorded ones.",
                                      listed({made_up_.begin(), made_up_.end()})));
        if (!steps_.empty()) drafter_.mix.push_back({1, std::move(steps_)});
    }

private:
    /// One variable for each value, wherever it is used.
    std::string variable(std::string_view name, const std::string& value, Place place) {
        auto& known = variables_[value];
        const auto stem = Drafter::variable_for(name);
        for (int number = 1; known.empty(); ++number) {
            const auto candidate = number == 1 ? stem : fmt::format("{}_{}", stem, number);
            if (!std::ranges::contains(std::views::values(variables_), candidate)) known = candidate;
        }
        return place == Place::url ? Drafter::in_url(known) : Drafter::in_text(known);
    }

    bool is_credential(const ValueUse& use) const {
        const auto words = words_of(use.name);
        const bool login =
            logs_in_ && !words.empty() && is_listed(words.back(), "user username login email mail identifier");
        const bool user_name = logs_in_ && words == std::vector<std::string>{"user", "name"};
        // A persisted query's hash is the same for everyone.
        const bool known = !any_word_listed(use.name, "hash") && secrets_.are_in(use.text);
        return known || (!use.in_path && (names_secret(use.name) || login || user_name || tells_too_much(use.text)));
    }

    /// Of a text whose parts cannot be replaced one by one.
    bool tells_too_much(std::string_view text) const {
        return holds_card_number(text) || std::ranges::any_of(names_with_values(text), [&](const std::string& name) {
                   return (names_secret(name) && name != "key") ||
                          (!drafter_.options.personal_data && name != "name" && stand_in_for(name));
               });
    }

    /// What takes the value's place, or nothing if it stays.
    std::optional<std::string> replacement(const ValueUse& use, Place place) {
        constexpr std::size_t shortest_telling = 3;
        if (use.text.empty() || use.text == "true" || use.text == "false") return std::nullopt;
        if (auto carried = captures_.carry(use, *entry_)) return carried;
        if (is_uuid(use.text) && any_word_listed(use.name, "idempotency request correlation nonce mutation") &&
            !use.in_path)
            return "{{uuid}}";
        if (is_credential(use) || (use.text.size() >= shortest_telling && variables_.contains(use.text)))
            return variable(use.name, use.text, place);
        if (drafter_.options.personal_data) return std::nullopt;
        auto stand_in = holds_email(use.text) ? std::string(made_up_email)
                        : use.in_path         ? std::nullopt
                                              : stand_in_for(use.name);
        if (stand_in) made_up_.insert(use.name);
        return stand_in;
    }

    std::string path_part(std::string_view before, const std::string& segment) {
        const ValueUse use{std::string(before), url_decoded(segment), true};
        if (is_common_word(segment)) return segment;
        const bool is_id = is_number(segment) || is_uuid(segment);
        const bool personal =
            !drafter_.options.personal_data && (holds_email(use.text) || (leads_to_person(before) && !is_id));
        if (auto carried = captures_.carry(use, *entry_)) return *carried;
        if (personal || (leads_to_token(before) && !is_route_word(segment)))
            return variable(singular(before), use.text, Place::url);
        if (auto other = replacement(use, Place::url)) return *other;
        fixed_ = fixed_ || is_id;
        return as_url_part(segment);
    }

    void write_path(HttpStep& step) {
        std::string before = "path";
        for (const auto part : std::views::split(std::string_view(entry_->path).substr(1), '/')) {
            // What follows a semicolon is a servlet's session.
            const auto whole = std::string_view(part).substr(0, std::string_view(part).find(';'));
            const std::string ending(format_ending(whole));
            const std::string segment(whole.substr(0, whole.size() - ending.size()));
            const auto written = path_part(before, segment);
            const bool word = written == segment && is_route_word(segment);
            step.path += fmt::format("/{}{}", written, ending);
            step.tag += '/' + (word ? segment : "{id}") + ending;
            if (word) before = segment;
        }
        if (step.path.empty()) step.tag += step.path = "/";
    }

    std::string form(std::string_view encoded) {
        std::vector<std::string> pairs;
        for (const auto& [name, value, bare] : parameters_of(encoded)) {
            const auto key = form_decoded(name);
            if (name.starts_with("utm_") || is_token(key) || holds_email(key) || (bare && secrets_.are_in(key)))
                continue;
            const auto other = replacement({key, form_decoded(value)}, Place::url);
            pairs.push_back(as_url_part(name) + (bare ? "" : '=' + other.value_or(as_url_part(value))));
        }
        return fmt::to_string(fmt::join(pairs, "&"));
    }

    /// As a JSON string. A GraphQL query, or JSON within JSON, has its ids in quotes.
    std::string with_carried_ids(const std::string& text) {
        auto written = as_json_string(text);
        for (const auto& part : text.contains('"') ? split(text, '"') : std::vector<std::string>()) {
            if (!is_uuid(part) && !is_token(part)) continue;
            if (const auto carried = captures_.carry({"id", part}, *entry_))
                boost::replace_all(written, part, *carried);
        }
        return written;
    }

    std::string json_text(const json::value& value, std::string_view name) {
        std::vector<std::string> parts;
        if (const auto* members = value.if_object()) {
            for (const auto& member : *members) {
                const std::string key(member.key());
                const bool telling = is_token(key) || is_uuid(key) || holds_email(key);
                const bool is_label = key == "name" && members->contains("value") && member.value().is_string();
                const auto inner = is_label ? "label" : name_of_member(value, name, key);
                parts.push_back((telling ? json_text(json::string(key), name) : as_json_string(key)) + ':' +
                                json_text(member.value(), inner));
            }
            return fmt::format("{{{}}}", fmt::join(parts, ","));
        }
        if (const auto* items = value.if_array()) {
            for (const auto& item : *items) parts.push_back(json_text(item, name));
            return fmt::format("[{}]", fmt::join(parts, ","));
        }
        const auto text = cell_text(value);
        const auto other = value.is_null() ? std::nullopt : replacement({std::string(name), text}, Place::text);
        if (value.is_string()) return other ? '"' + *other + '"' : with_carried_ids(text);
        return other && (other->starts_with('{') || other->starts_with('$') || is_number(*other)) ? *other : text;
    }

    std::string body() {
        const auto& request = entry_->request;
        if (const auto value = structured(request.body)) return json_text(*value, "");
        if (request.type.contains("form-urlencoded")) return form(request.body);
        const bool withheld = secrets_.are_in(request.body) || tells_too_much(request.body) ||
                              (!drafter_.options.personal_data && holds_email(request.body));
        return withheld ? variable("body", request.body, Place::text) : as_text(request.body);
    }

    std::string header_value(const std::string& name, const std::string& value) {
        if (name == "content-type" || name == "accept") return as_text(value);
        const auto space = name == "authorization" ? value.find(' ') : std::string::npos;
        const auto scheme = value.substr(0, space + 1);
        if (space == std::string::npos || !is_route_word(scheme.substr(0, space)))
            return replacement({name, value}, Place::text).value_or(as_text(value));
        const auto credential = value.substr(space + 1);
        return scheme +
               replacement({http::same_name(scheme, "basic ") ? "basic_auth" : "token", credential}, Place::text)
                   .value_or(as_text(credential));
    }

    void write_headers(HttpStep& step) {
        for (const auto& [name, value] : entry_->request.headers) {
            const bool tells_nothing = name == "accept" && (value == "*/*" || value.starts_with("text/html"));
            if (!name.empty() && !is_incidental_header(name) && !tells_nothing && http::is_header_value(value))
                step.headers[name] = header_value(name, value);
        }
        if (!entry_->request.body.empty() && !entry_->request.type.empty() &&
            http::is_header_value(entry_->request.type))
            step.headers.try_emplace("content-type", as_text(entry_->request.type));
        // The generator keeps the cookies that answers set. A session from before the recording must be given.
        std::vector<std::string> sessions;
        for (const auto& [name, value] : entry_->request.cookies) {
            const bool of_analytics = name.starts_with("_ga") || name.starts_with("_hj");
            if (names_secret(name) && !of_analytics && !set_cookies_.contains(name) && !is_token(name))
                sessions.push_back(as_url_part(name) + '=' + variable(name, value, Place::text));
        }
        if (!sessions.empty()) step.headers["cookie"] = fmt::to_string(fmt::join(sessions, "; "));
    }

    Drafter& drafter_;
    std::vector<HttpStep> steps_;
    HarSecrets secrets_;
    HarCaptures captures_;
    std::map<std::string, std::string> variables_;  ///< By value.
    std::set<std::string> set_cookies_, tags_, fixed_ids_, made_up_;
    const HarEntry* entry_ = nullptr;
    bool logs_in_ = false;  ///< The entry sends a password.
    bool fixed_ = false;    ///< Its path has an id that no answer gave.
};

}  // namespace

void draft_journey(const std::vector<const HarEntry*>& kept, const std::vector<HarEntry>& recorded, Drafter& drafter) {
    JourneyWriter writer(kept, recorded, drafter);
    for (const auto* entry : kept) writer.add(*entry);
    writer.finish();
}

}  // namespace peakproof::traffic
