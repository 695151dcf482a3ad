#include "support/side_by_side.hpp"

#include <atomic>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>

#include "support/waiting.hpp"

using namespace peakproof;

TEST_CASE("a hundred calls are all under way at once, and answer in order") {
    std::atomic<int> begun = 0;
    const auto deadline = Clock::now() + 30s;
    const auto numbers = std::views::iota(0, 100) | std::ranges::to<std::vector>();
    const auto answers = side_by_side(numbers, [&](int number) {
        ++begun;
        return wait_for([&] { return begun == 100; }, -since(deadline)) ? number : -1;
    });
    CHECK(answers == numbers);
}

TEST_CASE("a call that fails keeps none of the others from ending") {
    std::atomic<int> ended = 0;
    const auto call = [&](int number) {
        if (number == 0) throw std::runtime_error("no answer");
        sleep_for(20ms, {});
        ++ended;
    };
    CHECK_THROWS_WITH(side_by_side(std::views::iota(0, 10), call), "no answer");
    CHECK(ended == 9);
}
