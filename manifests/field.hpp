#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/yaml.hpp"

namespace peakproof::manifest {

/// Unset means unknown, and arithmetic keeps it so. It saturates rather than overflows.
using Count = std::optional<std::int64_t>;

Count plus(Count left, Count right);
Count times(Count left, Count right);
Count larger(Count left, Count right);
bool exceeds(Count left, Count right);  ///< False unless both are known.
std::string shown(Count count);         ///< "1,200" or "?"

Count whole_number(std::string_view text);

enum class Round { down, up };

/// "3", or "25%" of `whole`.
Count portion(std::string_view amount, Count whole, Round round);

/// Text that a template engine, kustomize, envsubst or a deploy script has yet to fill in.
bool is_placeholder(std::string_view text);

/// A place in a manifest. It tells a value that is absent, and so takes its default, from one that a template hides.
class Field {
public:
    Field() = default;
    explicit Field(const yaml::Node& node) : node_(&node), nearest_(&node) {}

    Field operator[](std::string_view key) const;
    Field at(std::string_view dotted_path) const;
    std::vector<Field> items() const;  ///< Of a list or a map.

    bool given() const { return node_ != nullptr && static_cast<bool>(*node_); }
    bool absent() const { return !given() && !hidden_; }
    bool unknown() const { return hidden_ || is_placeholder(text()); }

    const yaml::Node& node() const;  ///< A null node where it is not given.
    const std::string& key() const;
    const std::string& text() const;
    const yaml::Location& where() const;  ///< Of the nearest thing that is there.

    std::string text_or(std::string_view fallback) const;  ///< A placeholder where the value is hidden.
    // These throw BadInput on text that is neither of the right form nor a placeholder.
    Count count_or(Count fallback) const;
    std::string portion_or(std::string_view fallback) const;

    [[noreturn]] void refuse(std::string_view cause) const;

private:
    const yaml::Node* node_ = nullptr;
    const yaml::Node* nearest_ = nullptr;
    bool hidden_ = false;
};

}  // namespace peakproof::manifest
