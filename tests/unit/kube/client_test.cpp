#include <atomic>
#include <mutex>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "harness/kube/watch.hpp"
#include "support/http_server.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

std::string kubeconfig(const std::string& server, const std::string& user) {
    return fmt::format("clusters: [{{name: c, cluster: {{server: '{}'}}}}]\nusers: [{{name: u, user: {}}}]\n", server,
                       user);
}

std::string object(const std::string& uid) {
    return fmt::format(R"({{"metadata": {{"uid": "{0}", "resourceVersion": "{0}"}}}})", uid);
}

}  // namespace

TEST_CASE("KUBECONFIG's files merge as kubectl merges them") {
    const TemporaryDirectory folder;
    fs::create_directory(folder.path() / "first");
    write_file(folder.path() / "first/token", "from-file\n");
    write_file(folder.path() / "first/config", kubeconfig("https://first/", "{tokenFile: token}"));
    write_file(folder.path() / "second",
               kubeconfig("https://second", "{token: other}") +
                   "contexts: [{name: staging, context: {cluster: c, user: u, namespace: shop}}]\n");
    ::setenv("KUBECONFIG", fmt::format("{0}/missing:{0}/first/config:{0}/second", folder.path().string()).c_str(), 1);

    const auto connection = kube::read_kubeconfig(std::nullopt, "staging");
    CHECK(connection.server == "https://first");
    CHECK(connection.default_namespace == "shop");
    CHECK(connection.credentials(false).token == "from-file");
    CHECK_THROWS_WITH(kube::read_kubeconfig(std::nullopt, "stageing"), ContainsSubstring("did you mean 'staging'?"));
}

TEST_CASE("an exec plugin's token is kept until the server rejects it") {
    std::atomic<int> accepted = 1;
    const http::Server server({}, [&](const http::Request& request) {
        return http::Response{
            request.headers.at("authorization") == fmt::format("Bearer t{}", accepted.load()) ? 200 : 401, "{}"};
    });
    const TemporaryDirectory folder;
    const auto calls = folder.path() / "calls";
    write_file(folder.path() / "plugin", R"(#!/bin/sh
echo "$KUBERNETES_EXEC_INFO" >>"$CALLS"
printf '{"status": {"token": "t%s", "expirationTimestamp": "2100-01-01T00:00:00Z"}}' $(wc -l <"$CALLS")
)");
    fs::permissions(folder.path() / "plugin", fs::perms::owner_all);
    const auto user = fmt::format(
        "{{exec: {{apiVersion: client.authentication.k8s.io/v1, command: ./plugin, env: [{{name: CALLS, value: "
        "{}}}]}}}}",
        calls.string());
    write_file(folder.path() / "config", kubeconfig(fmt::format("http://127.0.0.1:{}", server.port()), user) +
                                             "contexts: [{name: x, context: {cluster: c, user: u}}]\n");

    const kube::Client client(kube::read_kubeconfig(folder.path() / "config", "x"));
    client.get("/version");
    client.get("/version");
    CHECK(split(trim(read_file(calls)), '\n').size() == 1);
    CHECK_THAT(read_file(calls), ContainsSubstring("ExecCredential"));
    accepted = 2;
    CHECK_NOTHROW(client.get("/version"));
}

TEST_CASE("after a 410 a watch lists again, and reports what vanished and the gap") {
    std::atomic<int> listings = 0;
    const http::Server server({}, [&](const http::Request& request) -> http::Response {
        if (!request.query.contains("watch")) {
            if (request.query.at("limit") == "1") return {200, object("2")};
            if (request.query.at("continue") == "more")
                return {200, fmt::format(R"({{"metadata": {{"resourceVersion": "9"}}, "items": [{}]}})", object("4"))};
            if (++listings == 1)
                return {200, fmt::format(R"({{"metadata": {{"resourceVersion": "1"}}, "items": [{}]}})", object("1"))};
            return {200, fmt::format(R"({{"metadata": {{"continue": "more"}}, "items": [{}]}})", object("2"))};
        }
        const auto& version = request.query.at("resourceVersion");
        if (version != "1") return {200, ""};
        return {200, fmt::format(R"({{"type": "ADDED", "object": {}}})", object("2")) + "\n" +
                         R"({"type": "ERROR", "object": {"code": 410, "message": "too old"}})" + "\n"};
    });
    std::mutex mutex;
    std::string seen;
    const auto note = [&](const std::string& text) {
        const std::scoped_lock lock(mutex);
        return seen += text;
    };
    const kube::Client client({.server = fmt::format("http://127.0.0.1:{}", server.port()),
                               .credentials = [](bool) { return kube::Credentials(); }});
    const kube::Watch watch(
        client, "/api/v1/pods",
        {[&](const json::value& pod, bool gone) { note((gone ? "-" : "+") + text_at(pod, "/metadata/uid")); },
         [&](Duration, const std::string& reason) { note(" gap: " + reason); }});
    wait_for([&] { return note("").contains("gap"); }, 1min);
    CHECK(note("") == "+1+2+4-1 gap: too old");
}
