#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "support/fields.hpp"
#include "support/secrets.hpp"

namespace peakproof {

using Params = std::map<std::string, std::string>;

/// Gives the value of what stands inside ${…}, or nothing to leave it as written. It may throw BadInput.
using Lookup = std::function<std::optional<std::string>(const std::string& name)>;

/// One pass, so a value is never itself expanded. "$${" stands for "${" where `unescape` is set.
std::string expand_text(std::string_view text, const Lookup& lookup, bool unescape = false);

/// Expands every scalar in place: a value cannot change the shape of the document.
void expand_tree(yaml::Node& root, const Lookup& lookup, Findings& findings, bool unescape = false);

/// Knows ${param} and ${env:NAME}, and leaves the rest. Values of secret-looking names go into `secrets`.
Lookup params_and_environment(const Params& params, Secrets& secrets);

/// Fills a scenario's params and variables. Any other placeholder but ${secret:…} is a problem.
void fill_placeholders(yaml::Node& root, const Params& params, Secrets& secrets, Findings& findings);

/// Any text as a YAML scalar that the scenario reader takes literally.
std::string literal_scalar(const std::string& text);

}  // namespace peakproof
