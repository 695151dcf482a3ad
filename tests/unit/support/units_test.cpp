#include "support/units.hpp"

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

using namespace peakproof;

TEST_CASE("durations of several parts add up") {
    std::mt19937 random(1);
    for (int round = 0; round < 500; ++round) {
        const std::chrono::minutes minutes(random() % 600);
        const std::chrono::milliseconds rest(random() % 60'000);
        CHECK(parse_duration(fmt::format("{}m{}ms", minutes.count(), rest.count())) == minutes + rest);
    }
    CHECK(parse_duration("1.5 s") == 1500ms);
}

TEST_CASE("ambiguous or unbounded quantities are refused") {
    for (const char* text : {"", "10", "-1s", "nans", "infs", "1e9h", "5 sec", "s"})
        CHECK_THROWS_AS(parse_duration(text), BadInput);
    for (const char* text : {"", "5/", "5/x", "1e12/s", "-5", "1,000/s"}) CHECK_THROWS_AS(parse_rate(text), BadInput);
    for (const char* text : {"5", "0.05", "101%", "%"}) CHECK_THROWS_AS(parse_share(text), BadInput);
    for (const char* text : {"1.5", "1e30", "two"}) CHECK_THROWS_AS(parse_count(text), BadInput);
}

TEST_CASE("rates and shares are normalised") {
    CHECK(parse_rate("90/m").per_second == 1.5);
    CHECK(parse_rate("600").per_second == 600);
    CHECK(parse_share("25%").fraction == 0.25);
    CHECK(parse_count("20_000") == 20000);
}

TEST_CASE("a time that the clock cannot hold stays on its side of today") {
    CHECK(format_utc(parse_utc("2030-01-31T10:00:00.5+01:00")) == "2030-01-31T09:00:00Z");
    CHECK(parse_utc("9999-12-31T23:59:59Z") > parse_utc("2200-01-01T00:00:00Z"));
    CHECK(parse_utc("0001-01-01T00:00:00Z") < parse_utc("1970-01-01T00:00:00Z"));
}

TEST_CASE("figures are written for people") {
    CHECK(format_count(1234567) == "1,234,567");
    CHECK(format_duration(4830ms) == "4.8 s");
    CHECK(format_duration(500ms) == "500 ms");
    CHECK(format_moment(112s) == "1:52");
    CHECK(format_share(0.0025) == "0.25%");
}

TEST_CASE("base64 carries any bytes") {
    std::mt19937 random(2);
    std::string bytes;
    for (int length = 0; length < 100; ++length) {
        CHECK(from_base64(to_base64(bytes)) == bytes);
        bytes += static_cast<char>(random());
    }
    CHECK_THROWS_AS(from_base64("a?b"), BadInput);
}
