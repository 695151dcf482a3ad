#include "traffic/log_line.hpp"

#include <array>
#include <cmath>
#include <unordered_map>

#include <simdjson.h>

#include "model/load/written_time.hpp"
#include "support/numbers.hpp"

namespace peakproof::traffic {
namespace {

constexpr auto nowhere = std::string_view::npos;

bool is_method(std::string_view word) {
    static constexpr std::array<std::string_view, 7> methods{"GET",   "POST",   "HEAD",   "PUT",
                                                             "PATCH", "DELETE", "OPTIONS"};
    return std::ranges::contains(methods, word);
}

bool names_probe(std::string_view text) {
    return text.contains("kube-probe/") || text.contains("HealthChecker/") || text.contains("GoogleHC/");
}

/// Of "GET /path HTTP/1.1".
std::optional<LoggedRequest> from_request_line(std::string_view text) {
    const auto method = text.substr(0, text.find(' '));
    if (method.size() == text.size() || !is_method(method)) return std::nullopt;
    text.remove_prefix(method.size() + 1);
    if (const auto space = text.rfind(' '); space != nowhere && text.substr(space).starts_with(" HTTP/"))
        text = text.substr(0, space);
    const auto target = split_target(text);
    return target.path.starts_with('/') ? std::optional(LoggedRequest{method, target}) : std::nullopt;
}

/// Apache writes a quote inside a field as \".
std::size_t closing_quote(std::string_view line, std::size_t open) {
    auto close = line.find('"', open + 1);
    while (close != nowhere && line[close - 1] == '\\' && line[close - 2] != '\\') close = line.find('"', close + 1);
    return close;
}

std::string_view take_word(std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    const auto word = text.substr(0, text.find(' '));
    text.remove_prefix(word.size());
    return word;
}

std::string_view in_brackets(std::string_view text, std::size_t open) {
    return open != nowhere ? text.substr(open + 1, text.find(']', open) - open - 1) : std::string_view();
}

/// Apache's vhost_combined begins with "host:port", and ingress-nginx ends with "[namespace-service-port] […".
std::string_view host_in_combined(std::string_view before, std::string_view after) {
    const auto first = take_word(before);
    const auto colon = first.find(':');
    const bool has_port = colon != nowhere && whole_text_as<int>(first.substr(colon + 1));
    if (has_port && std::isalpha(static_cast<unsigned char>(first[0])) != 0 && take_word(before) != "-")
        return bare_host(first);
    const auto tail = after.substr(after.rfind('"') + 1);
    return tail.contains("] [") ? in_brackets(tail, tail.find('[')) : std::string_view();
}

enum class Role { request_line, method, whole_target, path, query, status, time, host, agent, wrapped, count };

/// The texts of a JSON line's fields. Of two names for one thing, the earlier in its list wins.
class JsonFields {
public:
    void take(simdjson::dom::object object, int depth = 0) {
        constexpr int deepest = 3;  // As in http.request.headers.
        for (const auto [key, value] : object) {
            if (simdjson::dom::object inner; value.get(inner) == simdjson::SUCCESS) {
                if (depth < deepest && key != "kubernetes" && key != "file" && key != "upstream")
                    take(inner, depth + 1);
            } else if (const auto* meaning = meaning_of(key)) {
                auto& field = fields_[static_cast<std::size_t>(meaning->role)];
                if (meaning->rank < field.rank && fits(meaning->role, value)) field = {meaning->rank, value};
            }
        }
    }

    std::string_view text(Role role) const {
        const auto& field = fields_[static_cast<std::size_t>(role)];
        return field.rank != unranked ? text_of(field.value) : std::string_view();
    }

    std::optional<double> number(Role role) const {
        const auto& field = fields_[static_cast<std::size_t>(role)];
        return field.rank != unranked ? number_of(field.value) : std::nullopt;
    }

private:
    static constexpr int unranked = 1000;
    struct Meaning {
        Role role;
        int rank;
    };
    struct Field {
        int rank = unranked;
        simdjson::dom::element value;
    };

    static std::string_view text_of(simdjson::dom::element value) {
        simdjson::dom::element first;  // Caddy logs each header as a list.
        if (value.is_array() && value.at(0).get(first) == simdjson::SUCCESS) value = first;
        std::string_view text;
        return value.get(text) == simdjson::SUCCESS ? text : std::string_view();
    }

    static std::optional<double> number_of(simdjson::dom::element value) {
        double number = 0;
        return value.get(number) == simdjson::SUCCESS ? number : whole_text_as<double>(text_of(value));
    }

    /// `status` may be a log level, and `time` a duration.
    static bool fits(Role role, simdjson::dom::element value) {
        constexpr double earliest = 1e9;
        if (role == Role::status)
            return number_of(value).transform([](double code) { return code >= 0 && code < 1000; }).value_or(false);
        if (role == Role::time) return number_of(value) >= earliest || text_of(value).contains(':');
        const auto text = text_of(value);
        if (role == Role::path || role == Role::whole_target) return text.starts_with('/') || text.starts_with("http");
        return !text.empty() && text != "-";
    }

    static const Meaning* meaning_of(std::string_view key) {
        static const auto meanings = [] {
            const auto lists = std::to_array<std::pair<Role, std::string_view>>(
                {{Role::request_line, "request requestline"},
                 {Role::method, "requestmethod httpmethod httprequestmethod clientrequestmethod method verb"},
                 {Role::whole_target,
                  "requesturi requesturl clientrequesturi originalurl urloriginal urlfull httpurl httptarget original"},
                 {Role::path, "requestpath urlpath httppath url uri path"},
                 {Role::query, "querystring requestquery urlquery args query"},
                 {Role::status,
                  "downstreamstatus edgeresponsestatus httpresponsestatuscode httpstatuscode statuscode responsestatus "
                  "responsecode httpstatus status response"},
                 {Role::time,
                  "starttime startutc edgestarttimestamp timeiso8601 timelocal timestamp time ts msec datetime date"},
                 {Role::host, "httphost requesthost clientrequesthost vhost authority host proxyupstreamname"},
                 {Role::agent, "httpuseragent useragent requestuseragent agent"},
                 {Role::wrapped, "log message msg textpayload"}});
            std::unordered_map<std::string_view, Meaning> all;
            for (const auto& [role, names] : lists) {
                for (const auto name : std::views::split(names, ' '))
                    all.try_emplace(std::string_view(name), role, static_cast<int>(all.size()));
            }
            return all;
        }();
        std::array<char, 24> letters;
        std::size_t length = 0;
        for (const char letter : key) {
            if (letter == '_' || letter == '-' || letter == '.' || letter == '@') continue;
            if (length == letters.size()) return nullptr;
            letters[length++] = static_cast<char>(letter | ' ');
        }
        const auto found = meanings.find({letters.data(), length});
        return found != meanings.end() ? &found->second : nullptr;
    }

    std::array<Field, static_cast<std::size_t>(Role::count)> fields_;
};

std::optional<LoggedRequest> request_in(const JsonFields& fields) {
    const auto line = fields.text(Role::request_line);
    if (auto request = from_request_line(line)) return request;
    auto whole = fields.text(Role::whole_target);
    if (whole.empty()) whole = line.starts_with('/') ? line : fields.text(Role::path);
    if (whole.empty() || !is_method(fields.text(Role::method))) return std::nullopt;
    LoggedRequest request{fields.text(Role::method), split_target(whole)};
    if (request.target.query.empty()) request.target.query = fields.text(Role::query);
    if (request.target.query.starts_with('?')) request.target.query.remove_prefix(1);
    return request.target.path.starts_with('/') ? std::optional(request) : std::nullopt;
}

}  // namespace

struct LogLineReader::JsonParser : simdjson::dom::parser {};

LogLineReader::LogLineReader() : json_(std::make_unique<JsonParser>()) {}
LogLineReader::~LogLineReader() = default;

std::optional<LoggedRequest> LogLineReader::read(std::string_view line) {
    // kubectl and the container runtime put a pod's name or a time before each line.
    const auto quote = line.find('"');
    const auto start = quote != nowhere && quote > 0 ? line.find_last_not_of(' ', quote - 1) : nowhere;
    return start != nowhere && line[start] == '{' ? read_json(line.substr(start)) : read_text(line);
}

std::optional<double> LogLineReader::read_time(std::string_view text) {
    if (text != last_time_text_) {
        last_time_text_ = text;
        const auto time = read_written_time(text);
        last_time_ = time && time->has_date && time->has_clock ? std::optional(time->seconds) : std::nullopt;
    }
    return last_time_;
}

std::optional<LoggedRequest> LogLineReader::read_text(std::string_view line) {
    std::optional<LoggedRequest> request;
    auto open = nowhere;
    auto close = nowhere;
    while (!request) {
        open = line.find('"', close + 1);
        close = open != nowhere ? closing_quote(line, open) : nowhere;
        if (close == nowhere) return std::nullopt;
        request = from_request_line(line.substr(open + 1, close - open - 1));
    }
    auto before = line.substr(0, open);
    auto after = line.substr(close + 1);
    request->from_probe = names_probe(after);
    std::optional<int> status;
    if (after.starts_with(" \"")) {
        // AWS: [type] time balancer client target, three durations, then its own status. An ALB has the type.
        auto time = take_word(before);
        if (!time.contains(':')) time = take_word(before);
        request->time = read_time(time);
        for (int skipped = 0; skipped < 6; ++skipped) take_word(before);
        status = whole_text_as<int>(take_word(before)).value_or(0);
        if (!request->time) return std::nullopt;
    } else {
        request->time = read_time(in_brackets(before, before.rfind('[')));
        if (request->target.host.empty()) request->target.host = host_in_combined(before, after);
        status = whole_text_as<int>(take_word(after));
    }
    if (!status) return std::nullopt;
    request->status = *status;
    return request;
}

std::optional<LoggedRequest> LogLineReader::read_json(std::string_view line) {
    constexpr double latest = 1e11;
    simdjson::dom::object object;
    if (json_->parse(line.data(), line.size()).get(object) != simdjson::SUCCESS) return std::nullopt;
    JsonFields fields;
    fields.take(object);
    auto request = request_in(fields);
    if (!request) {
        // Docker and log shippers wrap the server's own line. One in JSON is copied, as parsing it overwrites it.
        const auto inner = fields.text(Role::wrapped);
        return inner.starts_with('{') ? read_json(std::string(inner)) : read_text(inner);
    }
    request->has_status = fields.number(Role::status).has_value();
    request->status = static_cast<int>(fields.number(Role::status).value_or(request->status));
    request->time =
        fields.number(Role::time).transform(unix_seconds).or_else([&] { return read_time(fields.text(Role::time)); });
    if (request->time && !(std::abs(*request->time) < latest)) request->time.reset();
    if (request->target.host.empty()) request->target.host = bare_host(fields.text(Role::host));
    request->from_probe = names_probe(fields.text(Role::agent));
    return request;
}

}  // namespace peakproof::traffic
