#include <algorithm>
#include <regex>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "checks/check_types.hpp"
#include "checks/diagnosis/inquiry.hpp"
#include "harness/faults/fault_types.hpp"
#include "harness/reference/formats.hpp"
#include "model/scenario/overrides.hpp"
#include "model/scenario/placeholders.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "support/text.hpp"

using namespace peakproof;
using namespace peakproof::reference;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;

namespace {

const fs::path source_folder = PEAKPROOF_SOURCE_DIR;
const Catalogue catalogue{check_types(), fault_types()};

const std::vector<Topic>& topics() {
    static const auto all = all_topics(catalogue);
    return all;
}

void check_has_topic(Kind kind, const std::string& name) {
    INFO(name << " needs an entry in harness/reference/texts");
    CHECK(std::ranges::any_of(topics(), [&](const Topic& topic) { return topic.kind == kind && topic.name == name; }));
}

// What the examples refer to. Each of their top-level keys takes the place of the one here.
constexpr auto surroundings = R"(name: example
databases:
  orders:
    url: postgres://monitor@orders/shop
    admin_url: postgres://owner@orders/shop
    canary_url: postgres://canary@orders/shop
    pooler_url: postgres://stats@pooler/pgbouncer
redis: {cache: {url: "redis://cache"}}
kafka: {brokers: "kafka:9092"}
load:
  shoppers: {http: {url: "http://api/", pod_header: x-pod}, rate: {hold: 50/s, until: faults_done}}
)";

void validate_example(const std::string& example) {
    auto root = yaml::parse(example, "the example").at(0);
    auto rest = std::string(surroundings) + "checks: [{no_restarts: {}}]\n";
    if (root["checks"]) {
        rest += "faults: [{throttle: {service: payments, rate: 5/s}, for: 5s}]\n";
    }
    if (example.contains("tenants")) {
        rest.replace(rest.find("pod_header"), 0, "mix: [{tag: acme}, {tag: globex}], ");
    }
    const auto defaults = yaml::parse(rest, "the surroundings");
    for (const auto& setting : defaults.at(0).children) {
        if (!root[setting.key]) root.children.push_back(setting);
    }
    Findings findings;
    Secrets secrets;
    const auto params = settle_params(root, "", {}, findings);
    fill_placeholders(root, params, secrets, findings);
    parse_scenario(root, catalogue, findings);
    findings.throw_if_any();
}

std::string code_under(const std::string& folder) {
    std::string code;
    for (const auto& file : fs::recursive_directory_iterator(source_folder / folder)) {
        if (file.path().extension() == ".cpp" && file.path().parent_path().filename() != "audit")
            code += read_file(file.path());
    }
    return code;
}

/// The literals in each expression that gives a Doubt or a Broken its cause.
std::set<std::string> causes_in(const std::string& code) {
    static const std::regex literal(R"re("([a-z]+(_[a-z]+)*)")re");
    std::set<std::string> causes;
    for (const std::string opening : {"Doubt{", ".cause = ", "doubt = {", "add(name, "}) {
        for (auto at = code.find(opening); at != std::string::npos; at = code.find(opening, at + 1)) {
            const auto from = at + opening.size();
            const auto expression = code.substr(from, code.find_first_of(",;", from) - from);
            for (std::sregex_iterator match(expression.begin(), expression.end(), literal), end; match != end; ++match)
                causes.insert((*match)[1]);
        }
    }
    return causes;
}

}  // namespace

TEST_CASE("every check, fault, key and audit rule is in the reference") {
    for (const auto& type : catalogue.checks) check_has_topic(Kind::check, type.name);
    for (const auto& type : catalogue.faults) check_has_topic(Kind::fault, type.name);
    const json::value schema = scenario_schema(catalogue);
    for (const auto& key : keys_of(schema).as_object()) {
        check_has_topic(Kind::key, key.key());
    }
    const auto notes = yaml::load(source_folder / "harness/reference/texts/rules.yaml").at(0);
    for (const auto& topic : topics()) {
        INFO(topic.name);
        if (topic.kind == Kind::rule) CHECK(notes[topic.name]);
    }
    for (const auto& note : notes.children) check_has_topic(Kind::rule, note.key);
}

TEST_CASE("the reference has the causes that the code gives, and no others") {
    const auto code = code_under("checks") + code_under("forecast");
    auto causes = causes_in(code);
    CHECK(causes.contains("never_committed"));
    boost::mp11::mp_for_each<boost::describe::describe_enumerators<diagnosis::Code>>(
        [&](auto entry) { causes.insert(entry.name); });
    causes.insert({"errors_above_slo", "shed_above_slo"});  // The code puts these names together.
    for (const auto ending : {Ending::interrupted, Ending::aborted, Ending::failed})
        causes.insert("run_" + std::string(name_of(ending)));
    for (const auto& cause : causes) check_has_topic(Kind::cause, cause);
    for (const auto& topic : topics()) {
        INFO(topic.name);
        if (topic.kind == Kind::cause) CHECK((causes.contains(topic.name) || code.contains('"' + topic.name + '"')));
        for (const auto& related : topic.related) {
            for (const auto& name : related.names) check_has_topic(related.kind, name);
        }
    }
}

TEST_CASE("each example in the reference is valid, and shows its own topic") {
    for (const auto& topic : topics()) {
        if (topic.kind == Kind::rule || topic.kind == Kind::cause) continue;
        INFO(topic.example);
        CHECK_NOTHROW(validate_example(topic.example));
        if (topic.name != "figure") CHECK_THAT(topic.example, ContainsSubstring(split(topic.name, '.').back() + ':'));
    }
    CHECK_THROWS_WITH(validate_example("checks: [{http_slo: {load: nobody}}]"), ContainsSubstring("unknown load"));
}

TEST_CASE("docs/reference is current") {
    for (const auto& [name, text] : markdown_pages(topics())) {
        INFO(name << " is stale: run ./dev explain --write docs/reference");
        CHECK((read_file(source_folder / "docs/reference" / name) == text));
    }
}

TEST_CASE("writing the reference replaces no file but its own") {
    const TemporaryDirectory folder;
    write_pages(topics(), folder.path());
    write_pages(topics(), folder.path());
    write_file(folder.path() / "rules.md", "mine");
    CHECK_THROWS_WITH(write_pages(topics(), folder.path()), ContainsSubstring("rules.md would be overwritten"));
    CHECK(read_file(folder.path() / "rules.md") == "mine");
}

TEST_CASE("a topic is found however its name is cased, and a wrong name gets a suggestion") {
    const auto text = plain_text(topics_named("DB-Connections", topics()).at(0));
    CHECK_THAT(text, ContainsSubstring("Required. The database to judge.") &&
                         ContainsSubstring("- db_connections: {database: orders") &&
                         ContainsSubstring("It can fail with connections_exhausted"));
    CHECK(topics_named("no_drain", topics()).at(0).kind == Kind::rule);
    for (const std::string key :
         {"when", "faults.when", "throwaway", "headers", "load.http.headers", "hpa_sync_period"})
        CHECK(topics_named(key, topics()).at(0).keys.at(0).path.contains(key.substr(key.rfind('.') + 1)));
    CHECK_THROWS_WITH(topics_named("trottle", topics()), EndsWith("did you mean 'throttle'?"));
    CHECK_THROWS_WITH(topics_named("pdb-", topics()), ContainsSubstring("pdb-blocks-drains"));
    CHECK_THROWS_WITH(topics_named("zzzzzzzz", topics()), EndsWith("lists them all"));
}
