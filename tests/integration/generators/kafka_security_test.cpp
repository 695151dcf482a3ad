#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "clients/lag_reader.hpp"
#include "kind-cluster/pki.hpp"
#include "support/http_server.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "tests/fixtures/kafka_broker.hpp"
#include "tests/integration/generators/rig.hpp"

using namespace peakproof;
using namespace peakproof::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

using Properties = std::map<std::string, std::string>;

// With a limit on re-authentication, the broker also ends a session once its token has expired.
constexpr auto secure_listeners = R"(
listeners=PLAINTEXT://127.0.0.1:{{port}},CONTROLLER://127.0.0.1:{{controller}},SSL://{tls},SASL_SSL://{sasl}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location={folder}/identity.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config=\
  org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";
connections.max.reauth.ms=3600000
)";

/// The broker checks the token's subject and expiry. It has no signature, which a client never looks at.
http::Response token_until(std::chrono::system_clock::time_point expiry) {
    const auto part = [](const json::object& content) {
        auto text = to_base64(json::serialize(content));
        std::erase(text, '=');
        return text + '.';
    };
    const auto token = part({{"alg", "none"}}) + part({{"sub", "ann"}, {"exp", expiry.time_since_epoch() / 1s}});
    return {.body = json::serialize(json::object{{"access_token", token}}),
            .headers = {{"content-type", "application/json"}}};
}

kafka::Settings with(kafka::Settings settings, const Properties& changes) {
    for (const auto& [name, value] : changes) settings.properties[name] = value;
    return settings;
}

ProgramResult run_command(const std::string& arguments, const kafka::Settings& settings) {
    auto command = split(arguments + " --topic orders --json --brokers " + settings.brokers, ' ');
    command.insert(command.begin(), PEAKPROOF_PROGRAM_DIR "/peakproof");
    for (const auto& [name, value] : settings.properties)
        command.insert(command.end(), {"-X", fmt::format("{}={}", name, value)});
    auto result = run_program({command});
    UNSCOPED_INFO(result.output << result.errors);
    return result;
}

}  // namespace

// One case, because a broker takes seconds to start.
TEST_CASE("Kafka load and lag work over TLS, SCRAM and OAUTHBEARER", "[slow]") {
    const TemporaryDirectory folder;
    const auto authority = lab::make_authority("test");
    const auto identity = lab::issue_certificate(authority, {.name = "kafka", .addresses = {"IP:127.0.0.1"}});
    const auto client = lab::issue_certificate(authority, {.name = "ann"});
    write_file(folder.path() / "ca.pem", authority.certificate);
    write_file(folder.path() / "identity.pem", identity.key + identity.certificate, Access::owner_only);
    const auto tls_address = fmt::format("127.0.0.1:{}", fixtures::free_port());
    const auto sasl_address = fmt::format("127.0.0.1:{}", fixtures::free_port());
    const fixtures::KafkaBroker broker(
        {{"orders", 1}},
        fmt::format(secure_listeners, fmt::arg("tls", tls_address), fmt::arg("sasl", sasl_address),
                    fmt::arg("folder", folder.path().string())),
        {"--add-scram", "SCRAM-SHA-512=[name=ann,password=hunter2]"});

    std::int64_t stored = 0;
    const auto check_admitted = [&](const kafka::Settings& settings) {
        CHECK(integer_at(json::parse(run_command("produce --rate 100 --duration 200ms", settings).output), "/ok") ==
              20);
        stored += 20;
        CHECK(integer_at(json::parse(run_command("lag --group workers", settings).output), "/partitions/0/end") ==
              stored);
    };
    const auto check_refused = [&](const kafka::Settings& settings, const std::string& cause) {
        const auto result = run_command("produce --rate 100 --duration 200ms --timeout 1s", settings);
        CHECK(result.exit_code == 4);
        CHECK_THAT(result.errors, ContainsSubstring(cause) && !ContainsSubstring("hunter"));
    };

    INFO("TLS with a client certificate");
    const kafka::Settings anonymous{tls_address, {{"security.protocol", "ssl"}, {"ssl.ca.pem", authority.certificate}}};
    const auto certified = with(anonymous, {{"ssl.certificate.pem", client.certificate}, {"ssl.key.pem", client.key}});
    check_admitted(certified);
    check_refused(anonymous, "certificate");
    check_refused(with(certified, {{"ssl.ca.pem", lab::make_authority("other").certificate}}),
                  "certificate verify failed");

    INFO("SCRAM");
    const kafka::Settings sasl{sasl_address,
                               {{"security.protocol", "sasl_ssl"}, {"ssl.ca.pem", authority.certificate}}};
    const auto scram =
        with(sasl, {{"sasl.mechanism", "SCRAM-SHA-512"}, {"sasl.username", "ann"}, {"sasl.password", "hunter2"}});
    check_admitted(scram);
    check_refused(with(scram, {{"sasl.password", "hunter3"}}), "invalid credentials");

    INFO("OAUTHBEARER");
    // librdkafka signs in again with a tenth of this left, which must be enough on a busy machine.
    constexpr auto token_life = 20s;
    std::atomic<int> issued = 0;
    const http::Server issuer({}, [&](const http::Request& request) -> http::Response {
        if (request.headers.at("authorization") != "Basic " + to_base64("app:hunter2"))
            return {.status = 401, .body = "invalid_client"};
        ++issued;
        return token_until(std::chrono::system_clock::now() + token_life);
    });
    const auto bearer = with(sasl, {{"sasl.mechanism", "OAUTHBEARER"},
                                    {"sasl.oauthbearer.method", "oidc"},
                                    {"sasl.oauthbearer.client.id", "app"},
                                    {"sasl.oauthbearer.client.secret", "hunter2"},
                                    {"sasl.oauthbearer.token.endpoint.url", url_of(issuer.port())}});
    check_admitted(bearer);
    check_refused(with(bearer, {{"sasl.oauthbearer.client.secret", "hunter3"}}), "invalid_client");

    INFO("a load and a lag reader that outlive their first tokens");
    issued = 0;
    kafka::LagReader reader(bearer, {.group = "workers", .topic = "orders"});
    CHECK(reader.read().at(0).end == stored);
    const auto renewed = run_kafka({.topic = "orders"}, bearer, "rate: {hold: 100, for: 22s}");
    CAPTURE(renewed.errors);
    CHECK(renewed.ok == 2200);
    CHECK(reader.read().at(0).end == stored + 2200);
    CHECK(issued >= 4);

    INFO("with no second token the broker shuts the load out, so it was renewal that kept it in");
    auto only_token = token_until(std::chrono::system_clock::now() + 4s);
    const http::Server stuck_issuer({}, [&](const http::Request&) { return only_token; });
    const auto expired = run_kafka({.topic = "orders", .timeout = 1s},
                                   with(bearer, {{"sasl.oauthbearer.token.endpoint.url", url_of(stuck_issuer.port())}}),
                                   "rate: {hold: 100, for: 5s}");
    CHECK((expired.ok > 0 && expired.failed >= 100));
}
