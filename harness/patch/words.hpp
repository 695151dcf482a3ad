#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/patch/tree.hpp"

/// Guesses at where in a text a value comes from. Whoever uses one checks it.
namespace peakproof::patch {

struct Swap {
    std::string from, to;

    bool operator==(const Swap&) const = default;
};

/// What may have to be written for one scalar to become another: all of it, the word that differs, or its digits.
std::vector<Swap> swaps_between(const yaml::Node& from, const yaml::Node& to);

/// Whether the difference is in a URL, a command or a file. The rest of that may be secret, or a rehearsal's own.
bool is_inside_text(const Difference& difference);

/// Where the word is no part of a longer one.
std::vector<std::size_t> places_of(std::string_view word, std::string_view text);

/// In lower case and in the singular: "maxReplicas" has "max" and "replica".
std::vector<std::string> words_in(std::string_view name);
/// How many of the words a text holds.
int likeness(const std::vector<std::string>& words, std::string_view text);

}  // namespace peakproof::patch
