#include "support/json.hpp"

#include <catch2/catch_test_macros.hpp>

using namespace peakproof;

namespace json_test {

BOOST_DEFINE_ENUM_CLASS(Colour, red, green)

struct Sample {
    Duration at;
    Colour colour = Colour::red;
    std::optional<double> unknown;
    std::map<std::string, std::vector<std::int64_t>> counts;
    std::string added_later = "default";
};

}  // namespace json_test

TEST_CASE("structs convert by field name, and tolerate a missing field") {
    const auto stored = json::parse(R"({"at": 1500, "colour": "green", "unknown": null, "counts": {"a": [1, 2]}})");
    auto again = to_json(from_json<json_test::Sample>(stored));
    CHECK(text_at(again, "/added_later") == "default");
    again.as_object().erase("added_later");
    CHECK(again == stored);
}

TEST_CASE("pretty JSON parses back, with plain decimals") {
    const auto value = json::parse(R"({"a": [1.5, {}, [], "x\n["], "b": {"c": null}})");
    CHECK(json::parse(pretty(value)) == value);
    CHECK(pretty(value).contains("1.5,"));
}
