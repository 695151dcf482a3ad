#include "support/yaml.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

json::value read(std::string_view text) {
    return yaml::to_json(yaml::parse(text, "f.yaml").at(0));
}

}  // namespace

TEST_CASE("a file as people save it reads like a clean one") {
    const auto clean = read("a: {x: 1, z: 3}\nb: {x: 1, z: 2}\n");
    CHECK(read("\xEF\xBB\xBF---\r\na: &base\r\n  x: 1\r\n  z: 3\r\nb:\r\n  <<: *base\r\n  z: 2\r\n---\r\n") == clean);
}

TEST_CASE("scalars are typed as Kubernetes types them") {
    CHECK(read("[5, '5', 0644, yes, 1.5, 20m, nan]") == json::array{5, "5", 420, true, 1.5, "20m", "nan"});
}

TEST_CASE("a broken document is refused with its line") {
    CHECK_THROWS_WITH(read("a: 1\nb: 2\na: 3\n"), "f.yaml:3: the key 'a' is repeated");
    CHECK_THROWS_WITH(read("a: 1\nb: [1,\n"), ContainsSubstring("f.yaml:3: not valid YAML"));
    CHECK_THROWS_WITH(read("a:\n  - b: 1\n\tc: 2\n"), ContainsSubstring("indents with tabs"));
    CHECK_THROWS_WITH(read("{a: 1}\n,{b: 2}"), ContainsSubstring("f.yaml:2: not valid YAML: a stray comma"));
    CHECK_THROWS_WITH(read("a: &a [*a]"), ContainsSubstring("contains it"));
    CHECK_THROWS_WITH(read(std::string(300, '[') + std::string(300, ']')), ContainsSubstring("nested deeper"));
}

TEST_CASE("an alias bomb is refused") {
    std::string text = "a0: &a0 [x]\n";
    for (int level = 1; level < 40; ++level)
        text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}]\n", level, level - 1);
    CHECK_THROWS_WITH(read(text), ContainsSubstring("aliases expand"));
}

TEST_CASE("JSON's surrogate pairs read as one character") {
    CHECK(yaml::parse(R"({"a": "\ud83d\ude00 \\ud83d \u00e9"})", "f.json").at(0)["a"].text == "😀 \\ud83d é");
}
