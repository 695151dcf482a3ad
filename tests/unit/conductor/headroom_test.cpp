#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "harness/conductor/headroom_results.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

// Fails above `capacity`, and proves nothing strictly between the two other multiples.
HeadroomSearch searched(double capacity, double blind_from, double blind_to, bool strained = false) {
    HeadroomSearch search(10, 6);
    while (const auto multiple = search.next()) {
        if (*multiple > blind_from && *multiple < blind_to) {
            search.add({*multiple, Decision::inconclusive, "other", "no evidence", strained});
        } else if (*multiple > capacity) {
            search.add({*multiple, Decision::no_go, "db_connections", "<orders> ran out"});
        } else {
            search.add({*multiple, Decision::go});
        }
    }
    return search;
}

}  // namespace

TEST_CASE("headroom searches up from a load too light to prove anything, and down from a strained one") {
    CHECK(searched(0.7, 0, 0.4).highest_that_held().value().multiple >= 0.63);
    CHECK(searched(0.7, 0.2, 1, true).highest_that_held().value().multiple >= 0.18);
}

TEST_CASE("an inconclusive trial does not hide one that failed") {
    const auto none_held = searched(0.5, 0, 1);
    CHECK(none_held.answer() == "No trial held; db_connections gives way first, at 1.00×: <orders> ran out");
    CHECK_FALSE(none_held.is_lower_bound());
    CHECK_THAT(searched(2.5, 1.5, 3, true).answer(),
               ContainsSubstring("Holds to at least 1.4") && ContainsSubstring("had given way by 3.16×"));
}

TEST_CASE("headroom's page charts each trial and links to its report") {
    const TemporaryDirectory folder;
    write_headroom(searched(1.8, 0, 0), "shop", folder.path());
    CHECK_THAT(
        read_file(folder.path() / "headroom.html"),
        ContainsSubstring("Holds at 1.78× the expected peak; db_connections gives way first") &&
            ContainsSubstring("<b>3.16×</b><div><i style=\"width:100.0%\"></i>\n<a href=\"trial-2/report.html\">") &&
            !ContainsSubstring("<orders>"));
    CHECK(text_at(json::parse(read_file(folder.path() / "headroom.json")), "/gives_way") == "db_connections");
}
