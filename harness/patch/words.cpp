#include "harness/patch/words.hpp"

#include <algorithm>
#include <ranges>

#include "manifests/names.hpp"

namespace peakproof::patch {
namespace {

constexpr std::size_t shortest_telling_word = 2;  // "db"

bool is_in_word(unsigned char letter) {
    return std::isalnum(letter) != 0;
}

bool is_in_number(unsigned char letter) {
    return std::isdigit(letter) != 0;
}

Swap differing_part(std::string_view from, std::string_view to, bool (*belongs)(unsigned char)) {
    const auto in_part = [&](char letter) { return belongs(static_cast<unsigned char>(letter)); };
    auto head = static_cast<std::size_t>(std::ranges::mismatch(from, to).in1 - from.begin());
    while (head > 0 && in_part(from[head - 1])) --head;
    from.remove_prefix(head);
    to.remove_prefix(head);
    auto tail = static_cast<std::size_t>(std::ranges::mismatch(std::views::reverse(from), std::views::reverse(to)).in1 -
                                         from.rbegin());
    while (tail > 0 && in_part(from[from.size() - tail])) --tail;
    return {std::string(from.substr(0, from.size() - tail)), std::string(to.substr(0, to.size() - tail))};
}

}  // namespace

std::vector<Swap> swaps_between(const yaml::Node& from, const yaml::Node& to) {
    std::vector<Swap> swaps;
    if (from.kind != yaml::Node::Kind::scalar || to.kind != yaml::Node::Kind::scalar) return swaps;
    for (const auto& swap : {differing_part(from.text, to.text, is_in_word), Swap{from.text, to.text},
                             differing_part(from.text, to.text, is_in_number)}) {
        if (!swap.from.empty() && !swap.from.contains('\n') && !std::ranges::contains(swaps, swap))
            swaps.push_back(swap);
    }
    return swaps;
}

bool is_inside_text(const Difference& difference) {
    return !swaps_between(difference.from, difference.to).empty() &&
           difference.from.text.find_first_of(":;= \n") != std::string::npos;
}

std::vector<std::size_t> places_of(std::string_view word, std::string_view text) {
    std::vector<std::size_t> places;
    if (word.empty()) return places;
    const auto joins = [&](std::size_t at) {
        return at < text.size() && is_in_word(static_cast<unsigned char>(text[at]));
    };
    for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        if (!joins(at - 1) && !joins(at + word.size())) places.push_back(at);
    }
    return places;
}

std::vector<std::string> words_in(std::string_view name) {
    const auto is_one_word = [](unsigned char one, unsigned char next) {
        return std::isalpha(one) != 0 && std::isalpha(next) != 0 && (std::isupper(one) != 0 || std::islower(next) != 0);
    };
    std::vector<std::string> words;
    for (const auto part : std::views::chunk_by(name, is_one_word)) {
        auto word = manifest::lower(std::string_view(part));
        if (word.size() > shortest_telling_word + 1 && word.ends_with('s')) word.pop_back();
        if (word.size() >= shortest_telling_word && !std::ranges::contains(words, word)) words.push_back(word);
    }
    return words;
}

int likeness(const std::vector<std::string>& words, std::string_view text) {
    const auto lowered = manifest::lower(text);
    return static_cast<int>(std::ranges::count_if(words, [&](const auto& word) { return lowered.contains(word); }));
}

}  // namespace peakproof::patch
