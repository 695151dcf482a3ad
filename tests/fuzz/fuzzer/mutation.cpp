#include "tests/fuzz/fuzzer/mutation.hpp"

#include "support/text.hpp"

namespace peakproof::fuzz {
namespace {

constexpr std::string_view word_ends = " \t\r\n,:=\"'[]{}";
constexpr std::string_view number_ends = " \t\r\n,:=\"'[]{}/%smh";

struct Stretch {
    std::size_t from, length;
};

Stretch around(std::string_view text, std::size_t at, std::string_view ends) {
    const auto from = at == 0 ? 0 : text.find_last_of(ends, at - 1) + 1;
    return {from, std::min(text.find_first_of(ends, at), text.size()) - from};
}

const std::string& any_of(const std::vector<std::string>& choices, Random& random) {
    return choices[random.below(choices.size())];
}

}  // namespace

Mutation::Mutation(const std::vector<Seed>& seeds) {
    for (const auto& seed : seeds) lines_.append_range(split(seed.bytes, '\n'));
}

void Mutation::change(std::string& text, Random& random) const {
    static const auto numbers = split(
        "0 1 -1 2 0.5 1e-9 1e-320 1e308 9999 2591999 2147483647 4294967296 1000000000000000 -1000000000000000 "
        "9223372036854775807 -9223372036854775808",
        ' ');
    static const auto shapes = split(R"( null true x "" [] {} [[]] [{}] {"a":1} {{a}} ${a} nan \u0000 \n)", ' ');
    const auto at = random.below(text.size() + 1);
    const auto replace = [&](Stretch part, std::string_view with) { text.replace(part.from, part.length, with); };
    const auto line = around(text, at, "\n");
    const auto& other = any_of(lines_, random);
    switch (random.below(8)) {
        case 0:
            return replace({line.from, line.length + 1}, "");
        case 1:
            return replace({line.from, 0}, other + '\n');
        case 2:
            return replace(around(text, at, word_ends), any_of(shapes, random));
        case 3:
        case 4: {
            const auto word = around(other, random.below(other.size() + 1), word_ends);
            return replace(around(text, at, word_ends), other.substr(word.from, word.length));
        }
        default: {
            const auto digit = std::min(text.find_first_of("0123456789", at), text.size());
            return replace(around(text, digit, number_ends), any_of(numbers, random));
        }
    }
}

}  // namespace peakproof::fuzz
