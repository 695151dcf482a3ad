#include <catch2/catch_test_macros.hpp>

#include "tests/fuzz/targets.hpp"

using namespace peakproof;

TEST_CASE("each parser accepts its seeds, and refuses those that are named so") {
    for (const auto& target : fuzz::targets()) {
        DYNAMIC_SECTION(target.name) {
            const auto seeds = target.seeds();
            CHECK_FALSE(seeds.empty());
            for (const auto& seed : seeds) {
                INFO(seed.name << ": " << seed.bytes.substr(0, 200));
                CHECK(target.accepts(seed.bytes) != fs::path(seed.name).filename().string().starts_with("refused"));
            }
        }
    }
}
