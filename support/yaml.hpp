#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"
#include "support/json.hpp"

namespace peakproof::yaml {

struct Location {
    std::shared_ptr<const std::string> file;
    int line = 0;  ///< From 1; 0 where the text came from no file.

    std::string to_string() const;  ///< "file:line"
};

/// A document with its aliases and merge keys expanded. Scalars stay text, so "5" and 5 read alike.
struct Node {
    enum class Kind { null, scalar, sequence, map };

    Kind kind = Kind::null;
    std::string key;  ///< Set on the children of a map.
    std::string text;
    bool quoted = false;
    std::vector<Node> children;
    Location where;  ///< Of the key, in a map.

    /// The child of a map with this key, or a null node; so lookups chain.
    const Node& operator[](std::string_view child_key) const;
    Node* find(std::string_view child_key);
    explicit operator bool() const { return kind != Kind::null; }
};

inline constexpr std::size_t deepest_nesting = 100;

enum class RepeatedKey { refused, last_wins };

/// Every document that is not empty. Throws BadInput, naming file and line, on bad syntax, a repeated key,
/// nesting past the limit, or aliases that copy more than 100,000 nodes plus one for each ten bytes of text.
std::vector<Node> parse(std::string_view text, const std::string& file_name,
                        RepeatedKey repeated = RepeatedKey::refused);
std::vector<Node> load(const fs::path& file);

/// Plain scalars become numbers and booleans as kubectl reads them.
json::value to_json(const Node& node);
Node from_json(const json::value& value, const Location& where);

}  // namespace peakproof::yaml
