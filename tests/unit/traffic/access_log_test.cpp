#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>
#include <zlib.h>

#include "model/load/plan_summary.hpp"
#include "model/load/random.hpp"
#include "tests/unit/generators/reading.hpp"
#include "tests/unit/traffic/drafting.hpp"
#include "tests/unit/traffic/saved.hpp"

using namespace peakproof;
using namespace peakproof::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

using Weights = std::map<std::string, std::int64_t>;

constexpr std::string_view combined =
    R"(203.0.113.9 - ann [31/Jan/2030:{0} +0000] "{1} {2} HTTP/1.1" {3} 512 "-" "Mozilla/5.0")";

std::string logged(int second, std::string_view method, std::string_view target, int status = 200,
                   std::string_view form = combined) {
    const auto clock = fmt::format("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
    return fmt::format(fmt::runtime(form), clock, method, target, status, 1896048000 + second) + '\n';
}

std::string log_of(const std::vector<std::string>& targets) {
    std::string log;
    for (const auto& target : targets) log += logged(0, "GET", target);
    return log;
}

std::string random_name(Random& random) {
    std::string name = "zq";
    while (name.size() < 9) name += static_cast<char>('a' + random.below(26));
    return name;
}

}  // namespace

TEST_CASE("every form of access log gives the same mix and rate") {
    const auto log_in = [](std::string_view form) {
        std::string log = "2030/01/31 08:59:59 [notice] 1#1: start worker processes\n";
        for (int second = 0; second < 10; ++second) {
            for (int count = 0; count <= second; ++count)
                log += logged(second, "GET", fmt::format("/items/{}?page=2", 5000 + count), 200, form);
            log += logged(second, "GET", "/", 200, form) + logged(second, "GET", "/wp-login.php", 404, form) +
                   logged(second, "GET", "/app.3f9a.js", 200, form);
        }
        return log;
    };
    const auto expected = draft_of(log_in(combined));
    CHECK(weights_in(expected) == Weights{{"GET /", 10}, {"GET /items/{n}", 55}});
    CHECK(expected.peak == 11);
    CHECK_THAT(everything_in(expected), ContainsSubstring("/items/{{random 1 100}}?page=2") &&
                                            ContainsSubstring("the first is line 1") &&
                                            ContainsSubstring("10 for static assets and 10 refused with a 4xx"));
    for (
        const std::string_view form :
        {R"(shop.test:443 2001:db8::1 - - [31/Jan/2030:{0} -0700] "{1} {2} HTTP/1.0" {3} - "-" "a \"quoted\" agent")",
         R"(10.0.0.1 - - [31/Jan/2030:{0} +0000] "{1} {2} HTTP/2.0" {3} 5 "-" "curl" 80 0.004 [shop-web-80] [] 10.1.0.5:80 5 0.004 {3} 9f)",
         R"([pod/web-1/nginx] 2030-01-31T{0}Z 10.0.0.1 - - [31/Jan/2030:{0} +0000] "{1} {2} HTTP/1.1" {3} 5)",
         R"([2030-01-31T{0}.310Z] "{1} {2} HTTP/1.1" {3} - 0 12 4 3 "-" "curl" "id" "shop" "10.1.0.5:80")",
         R"(h2 2030-01-31T{0}.186641Z app/shop/50dc 192.0.2.1:2817 10.0.0.1:80 0.000 0.001 0.000 {3} 200 34 366 "{1} https://shop.test:443{2} HTTP/2.0" "curl" - - arn "Root=1")",
         R"(2030-01-31T{0}.945958Z shop 192.0.2.1:2817 10.0.0.1:80 0.00007 0.001 0.00005 {3} 200 0 29 "{1} http://shop.test:80{2} HTTP/1.1" "curl" - -)",
         R"({{"time_local": "31/Jan/2030:{0} +0000", "request": "{1} {2} HTTP/1.1", "status": "{3}", "request_time": 0.004}})",
         R"({{"level": "info", "ts": {4}.25, "request": {{"method": "{1}", "host": "shop.test", "uri": "{2}"}}, "status": {3}}})",
         R"({{"StartUTC": "2030-01-31T{0}.123456789Z", "RequestMethod": "{1}", "RequestPath": "{2}", "DownstreamStatus": {3}}})",
         R"({{"@timestamp": "2030-01-31T{0}Z", "http": {{"request": {{"method": "{1}"}}, "response": {{"status_code": {3}}}}}, "url": {{"original": "{2}"}}}})",
         R"({{"timestamp": "2030-01-31T{0}Z", "httpRequest": {{"requestMethod": "{1}", "requestUrl": "https://shop.test{2}", "status": {3}}}}})",
         R"({{"time": {4}000, "status": "info", "req": {{"method": "{1}", "url": "{2}"}}, "res": {{"statusCode": {3}}}}})",
         R"({{"log": "10.0.0.1 - - [31/Jan/2030:{0} +0000] \"{1} {2} HTTP/1.1\" {3} 5\n", "stream": "stdout"}})"}) {
        INFO(form);
        const auto draft = draft_of(log_in(form));
        CHECK(draft.http == expected.http);
        CHECK(draft.rate == expected.rate);
    }
    CHECK(draft_of(in_utf16(log_in(combined))).http == expected.http);
    auto with_returns = log_in(combined);
    std::ranges::replace(with_returns, '\n', '\r');
    CHECK(draft_of(with_returns).http == expected.http);

    const TemporaryDirectory folder;
    const auto packed = folder.path() / "log.gz";
    auto* file = gzopen(packed.c_str(), "wb");
    gzputs(file, log_in(combined).c_str());
    gzclose(file);
    CHECK(traffic::read(packed, {}).http == expected.http);
    fs::resize_file(packed, fs::file_size(packed) / 2);
    CHECK_THROWS_WITH(traffic::read(packed, {}), ContainsSubstring("log.gz: its gzip is damaged or cut short"));
}

TEST_CASE("the peak keeps its height at any multiple, wherever it lies in the day") {
    Random random(4, "peaks");
    for (const double multiple : {0.1, 1.0, 40.0}) {
        const auto peak_at = static_cast<int>(random.below(10'000));
        std::string log;
        for (int second = 0; second < 10'800; second += 10) log += logged(second, "GET", "/");
        // Out of order, as when several pods' logs are joined. A request that failed was still wanted.
        for (int count = 0; count < 594; ++count)
            log += logged(peak_at + (count % 60), "GET", "/", count % 2 == 0 ? 200 : 503);
        const auto draft = draft_of(log, {.multiple = multiple});
        INFO(everything_in(draft));
        const auto plan = read_settings<RatePlan>(json::serialize(json::object{{"rate", draft.rate}}));
        CHECK(draft.peak == 10 * multiple);
        CHECK_THAT(summary_of(plan, "request"), ContainsSubstring("a peak of " + format_rate(10 * multiple)));
        CHECK(std::chrono::abs(plan.fixed_length() - 3min) < 1s);
        CHECK(std::ranges::any_of(plan.stages, [&](const Stage& stage) {
            return stage.hold && stage.hold->per_second == draft.peak && stage.length == 1min;
        }));
    }
}

TEST_CASE("nothing personal is copied from a log unless that is asked for") {
    Random random(2, "people");
    std::vector<std::string> targets{
        "/users/annsmith/orders",
        "/users/me",
        "/p/ann.smith",
        "/mail/ann@corp.test",
        "/reset/sesamesesame",
        "/cards/4111111111111111",
        "/search?q=annsmith&email=ann%40corp.test&access_token=sesame&owner=annsmith&sort=price",
        "/geo/203.0.113.9",
        "/~annsmith",
        "/find?phone=4111111111&annsmith"};
    for (int count = 0; count < 400; ++count)
        targets.insert(targets.end(), {"/" + random_name(random) + "/repos", "/plan"});
    for (int count = 0; count < 9; ++count) targets.push_back("/shops/" + random_name(random));
    const auto draft = draft_of(log_of(targets));
    const auto all = everything_in(draft);
    for (const auto* personal : {"smith", "corp.test", "sesame", "41111", "203.0", "zq"})
        CHECK_THAT(all, !ContainsSubstring(personal));
    CHECK_THAT(
        all, ContainsSubstring(
                 "/search?access_token={{data.TRAFFIC_ACCESS_TOKEN}}&email=user{{n}}@example.com&q=test&sort=price") &&
                 ContainsSubstring("GET /{id}/repos (48.8%, TRAFFIC_PATH_ID)"));
    CHECK(weights_in(draft).at("GET /plan") == 400);
    CHECK(weights_in(draft).contains("GET /users/me"));

    const auto asked = everything_in(draft_of(log_of(targets), {.personal_data = true}));
    CHECK_THAT(asked, ContainsSubstring("/users/annsmith/orders") && ContainsSubstring("q=annsmith") &&
                          !ContainsSubstring("token=sesame"));
}

TEST_CASE("hosts that serve the same routes add up, and another application is left out") {
    const auto from = [](const std::string& host, const std::string& path, int count) {
        return log_of(std::vector<std::string>(static_cast<std::size_t>(count), "http://" + host + path));
    };
    const auto log = from("a.shop.test", "/cart", 5) + from("b.shop.test", "/cart", 4) + from("wiki.test", "/page", 3);
    CHECK(weights_in(draft_of(log)) == Weights{{"GET /cart", 1}});
    CHECK(draft_of(log).peak == 9);
    CHECK(draft_of(log).host == "a.shop.test");
    CHECK(draft_of(log, {.host = "wiki.test"}).peak == 3);
    CHECK(weights_in(draft_of(log, {.host = "all"})) == Weights{{"GET /cart", 9}, {"GET /page", 3}});
}

TEST_CASE("a log's load succeeds against a fresh server, and writes only when asked") {
    std::string log;
    for (int count = 0; count < 20; ++count) {
        log += logged(count, "GET", fmt::format("/products/{}", 88'000 + count)) +
               logged(count, "POST", "/orders", 201) + logged(count, "GET", "/old", 301) +
               logged(count, "GET", "/logout", 302) + logged(count, "GET", "/healthz") +
               logged(count, "GET", fmt::format("/orders/3fa85f64-5717-4562-b3fc-2c963f66af{:02}", count));
    }
    std::set<std::string> methods;
    const auto shop = [&](const http::Request& request) {
        methods.insert(request.method);
        if (request.path == "/shop/old") return http::Response{301};
        const bool exists = request.path.starts_with("/shop/products/") && std::stoi(request.path.substr(15)) <= 100;
        return http::Response{exists || request.path == "/shop/orders" ? 200 : 404};
    };
    CHECK(send_draft(draft_of(log, {.base_path = "/shop/"}), {}, shop).ok == 60);
    CHECK(methods == std::set<std::string>{"GET"});
    CHECK(send_draft(draft_of(log, {.unsafe_methods = true, .base_path = "/shop"}), {}, shop).ok == 60);
    CHECK(methods.contains("POST"));
    CHECK(send_draft(draft_of(log, {.personal_data = true, .base_path = "/shop"}), {}, shop)
              .errors.contains("status_404"));
}

TEST_CASE("a file that is no kind of traffic is refused") {
    CHECK_THROWS_WITH(draft_of("\nhello\n"),
                      ContainsSubstring("traffic:2: expected an OpenAPI 3 document, a HAR file, or an access log"));
    CHECK_THROWS_WITH(draft_of(""), ContainsSubstring("traffic:1: expected"));
    CHECK_THROWS_WITH(draft_of("{\n\"log\": {\n\"entries\": [}"), ContainsSubstring("traffic:3: not valid JSON"));
    CHECK_THROWS_WITH(draft_of(logged(0, "POST", "/orders")),
                      ContainsSubstring("no request to send") && ContainsSubstring("--unsafe-methods"));
    CHECK_THROWS_WITH(traffic::read("/no/such.log", {}), ContainsSubstring("/no/such.log: No such file"));
}

TEST_CASE("a request that is logged as it begins and as it ends counts once") {
    const auto begun = logged(0, "GET", "/", 0, R"({{"time": {4}, "method": "{1}", "path": "{2}"}})");
    const auto ended = logged(0, "GET", "/", 200, R"({{"time": {4}, "method": "{1}", "path": "{2}", "status": {3}}})");
    CHECK(weights_in(draft_of(begun + ended + begun + ended)) == weights_in(draft_of(ended + ended)));
    CHECK_THAT(everything_in(draft_of(begun + ended + begun + ended)), ContainsSubstring("log of 2 requests"));
    CHECK_THAT(everything_in(draft_of(begun + begun)), ContainsSubstring("log of 2 requests"));
}
