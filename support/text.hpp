#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace peakproof {

std::string_view trim(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);

/// Valid UTF-8 with no control or direction characters: a line break or tab becomes a space.
std::string printable(std::string_view text);

/// "1 pod", "1,200 pods"
std::string counted(std::int64_t count, std::string_view noun);

/// "did you mean 'x'?" where a candidate is close, else the list of candidates.
std::string suggest(std::string_view word, std::span<const std::string> candidates);

/// "a, b and c", or past `most` of them "a, b and 7 more".
std::string listed(const std::vector<std::string>& items, std::size_t most = 8);

/// In quotes, if a shell would read it as anything but one word.
std::string shell_word(const std::string& text);

/// Text whose escapes are not valid stays as it is.
std::string url_decoded(std::string_view encoded);

std::string to_base64(std::string_view bytes);
std::string from_base64(std::string_view text);

/// From the operating system's generator, so fit for tokens.
std::string random_hex(std::size_t digits);

std::optional<std::string> environment_value(const std::string& name);

}  // namespace peakproof
