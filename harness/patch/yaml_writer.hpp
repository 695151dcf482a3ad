#pragma once

#include <string>

#include "support/yaml.hpp"

/// Writes new values in the manner of the file that they go into.
namespace peakproof::patch {

struct Manner {
    std::string line_end = "\n";
    std::string indent = "  ";
    bool indents_lists = true;
    bool is_json = false;
    bool ends_open = false;  ///< The last line has no end, which a literal block there would lose too.
};

/// `quote` is the one that the old value had. It stays for as long as the value is text.
std::string inline_text(const yaml::Node& value, const Manner& manner, bool in_flow, char quote = '\0');

/// These begin where the caller is, put `margin` before each further line, and leave the last line open.
std::string block_text(const yaml::Node& value, const Manner& manner, const std::string& margin = {});
std::string json_text(const yaml::Node& value, const Manner& manner, const std::string& margin);
/// What follows a key's colon. `margin` is the key's.
std::string text_after_key(const yaml::Node& value, const Manner& manner, const std::string& margin);
/// The lines of a literal block, each after a line end.
std::string literal_lines(std::string_view text, const Manner& manner, const std::string& margin);

}  // namespace peakproof::patch
