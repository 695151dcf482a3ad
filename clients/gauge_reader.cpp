#include "clients/gauge_reader.hpp"

#include <cmath>

#include <boost/url/url.hpp>
#include <fmt/format.h>

#include "clients/http.hpp"
#include "clients/kept_session.hpp"
#include "clients/redis.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"

namespace peakproof {
namespace {

std::string qualified(const std::string& host, const std::string& domain) {
    return domain.empty() || host.contains('.') || host.contains(':') ? host : host + "." + domain;
}

double number_in(std::string_view text) {
    const auto value = whole_text_as<double>(text);
    if (!value || !std::isfinite(*value)) throw std::runtime_error("the answer is not a number");
    return *value;
}

double from_sql(KeptSession& session, const std::string& query) {
    std::vector<postgres::Row> rows;
    session.read_only([&](auto& connection) { rows = connection.query(query); });
    if (rows.size() != 1 || rows[0].size() != 1 || !rows[0][0])
        throw std::runtime_error("the query must give one row with one number that is not null");
    return number_in(*rows[0][0]);
}

// Producers push at either end, so the oldest item is at one of them.
double oldest_age(redis::KeptConnection& server, const GaugeSource& source) {
    constexpr double latest_in_seconds = 1e11;
    constexpr double most_clock_skew = 60;
    const double now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    double age = 0;
    for (const std::string end : {"0", "-1"}) {
        const auto item = server.command({"LINDEX", source.query, end}).at(0);
        if (item.empty()) continue;
        boost::system::error_code not_json;
        const auto time = value_at(json::parse(item, not_json), source.time_at);
        if (!time.is_number()) throw std::runtime_error(fmt::format("an item has no number at '{}'", source.time_at));
        auto stamp = time.to_number<double>();
        for (int unit = 0; unit < 3 && stamp > latest_in_seconds; ++unit) stamp /= 1000;
        if (stamp > now + most_clock_skew)
            throw std::runtime_error(fmt::format("an item's time at '{}' is in the future", source.time_at));
        age = std::max(age, now - stamp);
    }
    return age;
}

json::value prometheus_answer(const http::Client& client, const std::string& server, const std::string& query) {
    const auto url =
        fmt::format("{}{}api/v1/query?query={}", server, server.ends_with('/') ? "" : "/", http::url_encode(query));
    const auto response = client.send({.url = url, .timeout = 5s});
    boost::system::error_code not_json;
    auto answer = json::parse(response.body, not_json);
    if (!response.ok())
        throw std::runtime_error(fmt::format("Prometheus answered {}: {}", response.status, text_at(answer, "/error")));
    return answer;
}

double only_value_in(const json::value& answer) {
    if (text_at(answer, "/data/resultType") == "scalar") return number_in(text_at(answer, "/data/result/1"));
    if (const auto series = array_at(answer, "/data/result").size(); series != 1)
        throw std::runtime_error(fmt::format("the expression must give one series, and gave {}", series));
    return number_in(text_at(answer, "/data/result/0/value/1"));
}

}  // namespace

json::value query_prometheus(const std::string& url, const std::string& query) {
    return prometheus_answer(http::Client(), url, query);
}

GaugeReader read_gauge(const GaugeSource& source, const std::string& search_domain) {
    if (source.kind == GaugeKind::sql) {
        postgres::Login instead;
        if (!search_domain.empty()) instead.host = qualified(postgres::parse_url(source.url).host, search_domain);
        return [session = KeptSession(source.url, instead), source] mutable { return from_sql(session, source.query); };
    }
    if (source.kind == GaugeKind::promql) {
        boost::urls::url server(source.url);
        if (!search_domain.empty()) server.set_host(qualified(server.host(), search_domain));
        return [client = std::make_unique<http::Client>(), url = std::string(server.c_str()), source] {
            return only_value_in(prometheus_answer(*client, url, source.query));
        };
    }
    auto address = redis::parse_url(source.url);
    address.host = qualified(address.host, search_domain);
    return [server = redis::KeptConnection(address), source] mutable {
        return source.kind == GaugeKind::redis_age ? oldest_age(server, source)
                                                   : number_in(server.command({"LLEN", source.query}).at(0));
    };
}

}  // namespace peakproof
