#include <map>
#include <random>

#include "manifests/names.hpp"
#include "tests/unit/audit/manifests.hpp"

namespace peakproof::test {
namespace {

/// A random estate, written out from settings that advice can change by name.
struct Estate {
    struct Client {
        std::int64_t replicas = 1;
        bool shares_config_map = false;
        std::map<std::string, std::int64_t> settings;
    };

    std::string text() const {
        auto objects = object("v1", "ConfigMap", "shared", "data: {DB_POOL: '" + std::to_string(shared_pool) + "'}") +
                       workload({.name = "db",
                                 .image = "mysql",
                                 .container = "args: [--max-connections=" + std::to_string(limit) +
                                              ", --max-user-connections=" + std::to_string(user_limit) + "]"});
        for (const auto& [name, client] : clients) {
            App app{.name = name, .spec = "replicas: " + std::to_string(client.replicas), .image = name};
            std::string url = std::string("mysql://") + (name < "c" ? "one" : "other") + "@db/x";
            if (client.shares_config_map) app.container = "envFrom: [{configMapRef: {name: shared}}]";
            for (const auto& [key, value] : client.settings) {
                if (key == "-c") {
                    app.container = "command: [sidekiq, -c, '" + std::to_string(value) + "']";
                } else if (key.starts_with("connection_limit")) {
                    url += "?connection_limit=" + std::to_string(value);
                } else {
                    app.env += variable(key, std::to_string(value));
                }
            }
            app.env += variable("DATABASE_URL", url);
            objects += workload(app);
        }
        return objects;
    }

    void apply(const audit::Change& change) {
        for (const auto& name : change.workloads) {
            auto& client = clients.at(name);
            (client.shares_config_map ? shared_pool : client.settings[change.setting]) = change.to;
        }
    }

    std::int64_t limit = 0;
    std::int64_t user_limit = 0;
    std::int64_t shared_pool = 0;
    std::map<std::string, Client> clients;
};

Estate random_estate(std::mt19937& random) {
    const auto up_to = [&](unsigned most) { return static_cast<std::int64_t>(1 + (random() % most)); };
    Estate estate{
        .limit = 50 + up_to(500), .user_limit = up_to(3) == 1 ? 50 + up_to(200) : 0, .shared_pool = up_to(40)};
    for (auto count = up_to(5); count > 0; --count) {
        auto& client = estate.clients[std::string(1, static_cast<char>('a' + count - 1))];
        client.replicas = up_to(8);
        const auto shape = up_to(7);
        client.shares_config_map = shape == 1;
        if (shape == 2) client.settings = {{"DB_POOL_SIZE", up_to(40)}, {"WEB_CONCURRENCY", up_to(3)}};
        if (shape == 3) client.settings = {{"SQLALCHEMY_POOL_SIZE", up_to(40)}};
        if (shape == 4) client.settings = {{"SQLALCHEMY_POOL_SIZE", up_to(40)}, {"SQLALCHEMY_MAX_OVERFLOW", up_to(40)}};
        if (shape == 5) client.settings = {{"-c", up_to(40)}};
        if (shape == 6) client.settings = {{"connection_limit in DATABASE_URL", up_to(40)}};
        if (shape == 7) client.settings = {{"DB_READ_POOL", up_to(40)}, {"DB_WRITE_POOL", up_to(40)}};
    }
    return estate;
}

}  // namespace

TEST_CASE("following the advice gives GO") {
    std::mt19937 random(11);
    int followed = 0;
    for (int round = 0; round < 400; ++round) {
        auto estate = random_estate(random);
        const auto report = audit_of(estate.text());
        if (report.verdict == Decision::go) continue;
        INFO(as_text(report));
        REQUIRE(report.verdict == Decision::no_go);
        const auto& budget = report.budgets.at(0);
        if (budget.users.empty()) {
            auto raised = estate;
            const auto& fix = report.findings.at(0).fix;
            constexpr std::string_view phrase = "raise max_connections to ";
            raised.limit = std::stoll(fix.substr(fix.find(phrase) + phrase.size()));
            CHECK(audit_of(raised.text()).verdict == Decision::go);
        }
        if (budget.changes.empty()) continue;
        for (const auto& change : budget.changes) {
            CHECK(change.to < change.from);
            CHECK(change.to >= (manifest::lower(change.setting).contains("overflow") ? 0 : 1));
            CHECK_THAT(report.findings.at(0).fix,
                       ContainsSubstring(change.setting + " to " + std::to_string(change.to)));
            estate.apply(change);
        }
        CHECK(audit_of(estate.text()).verdict == Decision::go);
        ++followed;
    }
    CHECK(followed > 150);
}

TEST_CASE("several clients over budget share the room, and a small one keeps its pool") {
    const auto client = [](Text name, Text pool) {
        return workload(
            {.name = name, .spec = "replicas: 4", .env = variable("DB_HOST", "pg") + variable("DB_POOL", pool)});
    };
    const auto report = audit_of(postgres() + client("a", "40") + client("b", "30") + client("c", "2"));
    std::vector<manifest::Count> shares;
    for (const auto& row : report.budgets.at(0).rows) shares.push_back(row.safe_pool);
    CHECK(shares == std::vector<manifest::Count>{5, 5, 2});
    CHECK_THAT(report.findings.at(0).fix, ContainsSubstring("set DB_POOL to 5 for a and b; or"));
}

TEST_CASE("advice leaves room for an overflow that nothing states") {
    const auto report =
        audit_of(postgres() + workload({.spec = "replicas: 2",
                                        .env = variable("DB_HOST", "pg") + variable("SQLALCHEMY_POOL_SIZE", "50")}));
    CHECK_THAT(report.findings.at(0).fix, ContainsSubstring("to 14 for api (24 with overflow); or"));
}

}  // namespace peakproof::test
