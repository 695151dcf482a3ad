#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/stories/story.hpp"

namespace peakproof {

inline CheckResult expect(Story& story, Status status, const std::string& cause = "", const std::string& words = "") {
    auto result = story.check();
    auto text = result.summary + ' ' + result.fix;
    for (const auto& detail : result.details) text += ' ' + detail;
    for (const auto& open : result.not_shown) text += " Not shown: " + open.words;
    INFO(text);
    CHECK(name_of(result.status) == name_of(status));
    CHECK(result.cause == cause);
    CHECK_THAT(text, Catch::Matchers::ContainsSubstring(words));
    return result;
}

}  // namespace peakproof
