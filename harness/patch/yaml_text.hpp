#pragma once

#include <string>
#include <vector>

#include "harness/patch/written.hpp"
#include "harness/patch/yaml_writer.hpp"

namespace peakproof::patch {

/// A YAML or JSON text to edit. Each edit gives a new text, in which all other bytes are as they were.
class YamlText {
public:
    /// Throws BadInput, as `written_documents` does.
    explicit YamlText(std::string text);

    const std::string& text() const { return text_; }
    const std::vector<Written>& documents() const { return documents_; }

    /// As `put` does to a tree. What a removal leaves empty goes too. A path through an alias edits its anchor.
    /// A text with no document gains one, and one that loses its last is empty.
    std::string with(std::size_t document, Steps path, const yaml::Node& value) const;
    /// At the end.
    std::string with_document(const yaml::Node& document) const;
    /// A whole file in the manner of this one.
    std::string sibling(const yaml::Node& document) const;

private:
    std::string replaced(const Written& old, const yaml::Node& value) const;
    std::string extended(const Written& collection, const yaml::Node& addition) const;
    std::string extended_flow(const Written& collection, const yaml::Node& addition) const;
    std::string removed(const std::vector<const Written*>& trail) const;
    std::string removed_document(std::size_t index) const;
    std::string removed_entry(const Written& parent, const Written& entry) const;

    void learn_manner(const Written& node, bool& knows_indent, bool& knows_lists);
    std::string spliced(std::size_t begin, std::size_t end, const std::string& text) const;
    std::size_t line_start(std::size_t position) const;
    std::size_t line_stop(std::size_t position) const;
    bool begins_line(std::size_t position) const;
    std::string margin_at(std::size_t position) const;

    std::string text_;
    std::vector<Written> documents_;
    Manner manner_;
};

}  // namespace peakproof::patch
