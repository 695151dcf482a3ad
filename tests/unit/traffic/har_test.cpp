#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "tests/unit/traffic/drafting.hpp"

using namespace peakproof;
using namespace peakproof::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string shop_har = read_file(PEAKPROOF_SOURCE_DIR "/tests/fuzz/inputs/traffic/shop.har");

/// Every token and id is new, and good for one use, so nothing that was recorded works.
class ShopServer {
public:
    int orders_seen = 0;

    http::Response answer(http::Request request) {
        const auto& path = request.path;
        if (path == "/login" && request.method == "GET")
            return {200,
                    fmt::format(R"(<input name="next" value="/"><input type="hidden" name="csrf_token" value="{}">)",
                                issue("csrf"))};
        if (path == "/login") {
            const auto end = request.body.find('&');
            const bool known = request.body.substr(end) == "&email=bo%40lab.test&password=p%26%2B%25";
            return {known && spend("csrf", request.body.substr(11, end - 11)) ? 302 : 403,
                    "",
                    {{"set-cookie", "XSRF-TOKEN=" + issue("xsrf") + "; Path=/"}}};
        }
        if (path == "/api/token") {
            const auto& token = request.headers["x-xsrf-token"];
            const bool valid = request.headers["cookie"] == "XSRF-TOKEN=" + token && spend("xsrf", token);
            return {valid ? 200 : 403, fmt::format(R"({{"access_token": "{}"}})", issue("bearer"))};
        }
        const auto bearer = request.headers["authorization"].substr(7);
        if (!issued_.contains("bearer" + bearer) || request.headers["x-api-key"] != "lab-key") return {401};
        if (path == "/api/products") return {200, R"({"items": [{"id": 71}, {"id": 72}]})"};
        if (path == "/api/carts") {
            const auto cart = json::parse(request.body);
            const bool valid = integer_at(cart, "/productId") == 72 && integer_at(cart, "/quantity") == 1 &&
                               text_at(cart, "/again") == bearer && text_at(cart, "/note") == "${HOME} {{n}} ${" &&
                               text_at(cart, "/pin") == "1" &&
                               issued_.insert(request.headers["idempotency-key"]).second;
            return {valid ? 201 : 422, fmt::format(R"({{"id": {}}})", issue("cart"))};
        }
        if (path.ends_with("/checkout"))
            return {spend("cart", path.substr(11, path.size() - 20)) ? 201 : 404,
                    "",
                    {{"location", "/api/orders/" + issue("order")}}};
        ++orders_seen;
        return {spend("order", path.substr(12)) ? 200 : 404};
    }

private:
    std::string issue(const std::string& kind) {
        issued_.insert(kind + std::to_string(++last_));
        return std::to_string(last_);
    }
    bool spend(const std::string& kind, const std::string& value) { return issued_.erase(kind + value) == 1; }

    std::set<std::string> issued_;
    int last_ = 1000;
};

std::string har_with(const std::string& url, json::object request = {}) {
    request["url"] = "https://shop.test" + url;
    request["method"] = "POST";
    const json::object entry{{"request", request}, {"response", json::object{{"status", 200}}}};
    return json::serialize(json::object{{"log", json::object{{"entries", json::array{json::value(entry)}}}}});
}

json::object posting(const std::string& type, const std::string& text) {
    return {{"postData", json::object{{"mimeType", type}, {"text", text}}}};
}

json::object with_header(const std::string& name, const std::string& value) {
    return {{"headers", json::array{json::value(json::object{{"name", name}, {"value", value}})}}};
}

}  // namespace

TEST_CASE("a recorded journey succeeds against a server whose tokens and ids are all new") {
    const auto draft = draft_of(shop_har);
    INFO(everything_in(draft));
    CHECK(draft.host == "shop.test");
    CHECK(text_at(draft.http, "/mix/0/steps/3/think") == "200ms");
    ShopServer server;
    const auto sent = send_draft(draft,
                                 {{"TRAFFIC_API_KEY", "lab-key"},
                                  {"TRAFFIC_EMAIL", "bo@lab.test"},
                                  {"TRAFFIC_PASSWORD", "p&+%"},
                                  {"TRAFFIC_PIN", "1"}},
                                 std::bind_front(&ShopServer::answer, &server));
    CHECK(sent.errors.empty());
    CHECK(sent.ok == 7L * 60);
    CHECK(server.orders_seen == 60);
}

TEST_CASE("no cookie, token or password of a recording reaches the draft") {
    for (const bool personal : {false, true}) {
        const auto draft = draft_of(shop_har, {.personal_data = personal});
        const auto all = everything_in(draft);
        for (const auto* secret : {"recordedA", "recordedS", "recordedX", "recordedC", "recordedK", "recordedV",
                                   "recorded99", "Pass%", "4711", "corp.test"})
            CHECK_THAT(all, !ContainsSubstring(secret));
        CHECK(all.contains("Annika") == personal);
    }
    for (const auto& har :
         {har_with("/a?api_key=sesame"), har_with("/a?next=%2Fb%3Ftoken%3Dsesame"), har_with("/reset/sesame123"),
          har_with("/a;jsessionid=sesame"), har_with("/a/eyJsesameJIUzI1NiJ9.e30.x"),
          har_with("/a?x=sesameA1b2C3d4E5f6G7h8"), har_with("/a", with_header("Authorization", "sesame")),
          har_with("/a", with_header("Authorization", "Basic sesame")),
          har_with("/a", with_header("Cookie", "theme=dark; connect.sid=sesame")),
          har_with("/a", with_header("X-Auth-Token", "sesame")),
          har_with("/a", posting("application/json", R"({"user": {"newPassword": "sesame", "hint": "sesame"}})")),
          har_with("/a", posting("application/json", R"({"credentials": [{"type": "password", "value": "sesame"}]})")),
          har_with("/a", posting("application/json", R"j({"query": "mutation { login(password: \"sesame\") }"})j")),
          har_with("/a", posting("text/xml", "<login><Password>sesame</Password></login>")),
          har_with("/a", posting("text/plain", "user=a&pwd=sesame"))}) {
        INFO(har);
        CHECK_THAT(everything_in(draft_of(har, {.personal_data = true})), !ContainsSubstring("sesame"));
    }
}

TEST_CASE("a recording cannot make a scenario read a file or a variable of its choosing") {
    CHECK(draft_of(har_with("/a", with_header("file", "notes.txt"))).http.at("headers").as_object().contains("File"));
    CHECK(draft_of(har_with("/a/${env:HOME}?b=${env:HOME}", posting("text/plain", "${env:HOME} {{data.TRAFFIC_A}}")))
              .variables.empty());
}

TEST_CASE("an id inside a GraphQL query is carried from the answer that gave it") {
    const std::string id = "547fac73-b83d-4ea5-a060-6ef722a9928b";
    const auto entry = [](const std::string& query, const json::value& answer) {
        const json::object sent{{"mimeType", "application/json"},
                                {"text", json::serialize(json::object{{"query", query}})}};
        const json::object content{{"mimeType", "application/json"}, {"text", json::serialize(answer)}};
        return json::object{
            {"startedDateTime", "2030-01-31T09:00:00Z"},
            {"request", json::object{{"method", "POST"}, {"url", "https://a.example.com/graphql"}, {"postData", sent}}},
            {"response", json::object{{"status", 200}, {"content", content}}}};
    };
    const json::array entries{entry("{ newest { id } }", json::object{{"id", id}}),
                              entry("{ article(id: \"" + id + "\") { title } }", json::object())};
    const auto draft =
        everything_in(draft_of(json::serialize(json::object{{"log", json::object{{"entries", entries}}}})));
    CHECK_THAT(draft, !ContainsSubstring(id) && ContainsSubstring("{{id}}"));
}

TEST_CASE("a card, a password or a person stays out of the draft, however deep it lies") {
    for (const auto* body :
         {R"({"card": {"number": "sesame", "holder": "sesame"}, "address": {"line1": "sesame"}})",
          R"({"fields": [{"name": "password", "value": "sesame"}]})",
          R"({"query": "mutation { signup(firstName: \"sesame\") { id } }"})", "<c><phone>sesame</phone></c>",
          "{\"password\":\u00a0\"sesame\"}", R"({"note": "sesame 4111111111111111"})"}) {
        INFO(body);
        CHECK_THAT(everything_in(draft_of(har_with("/pay", posting("application/json", body)))),
                   !ContainsSubstring("sesame"));
    }
    const auto* plain = R"({"query": "query($phone: String) { product(name: \"sesame\") { id } }"})";
    CHECK_THAT(everything_in(draft_of(har_with("/pay", posting("application/json", plain)))),
               ContainsSubstring("sesame"));
}
