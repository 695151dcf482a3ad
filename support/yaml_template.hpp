#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/yaml.hpp"

namespace peakproof::yaml {

/// The key and text of a child that stands for whatever a template would have printed in its parent.
inline constexpr std::string_view unfilled = "{{...}}";

/// Reads YAML that may hold unfilled Handlebars or Go templates. A placeholder stays in its scalar, braces and all;
/// a scalar inside a conditional or a loop becomes `unfilled`; a line that prints YAML adds an `unfilled` child.
std::vector<Node> parse_template(std::string_view text, const std::string& file_name);

}  // namespace peakproof::yaml
