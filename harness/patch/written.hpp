#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/patch/tree.hpp"

namespace peakproof::patch {

/// A value as a YAML or JSON text has it: where its bytes lie, and with aliases and merge keys left as they are.
struct Written {
    enum class Form { null, scalar, alias, sequence, map };

    Form form = Form::null;
    std::string key;
    std::string text;
    std::size_t entry = 0;       ///< Of its key or its dash.
    std::size_t after_sign = 0;  ///< Past its colon or its dash.
    std::size_t begin = 0;       ///< Past its anchor and its tag.
    std::size_t end = 0;
    bool is_flow = false;  ///< It has brackets.
    bool in_flow = false;
    bool in_map = false;
    std::size_t anchor = 0;  ///< The one that it has, or that an alias refers to. Zero for none.
    std::vector<Written> children;

    bool is_block() const { return !is_flow && !children.empty(); }
};

/// The documents that are not empty. Unfilled {{ }} templates read as text. Throws BadInput on bad syntax and on
/// UTF-16.
std::vector<Written> written_documents(std::string_view text);

/// The values along a path, from the document itself, as far as it has them. Aliases and merge keys lead to their
/// anchors.
std::vector<const Written*> follow(const Written& document, Steps path);
/// Null if it is not there.
const Written* written_at(const Written& document, Steps path);
/// Empty if it is not there.
std::string written_text(const Written& document, Steps path);

}  // namespace peakproof::patch
