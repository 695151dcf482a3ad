#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/reference/topics.hpp"
#include "support/files.hpp"

namespace peakproof::reference {

/// For a terminal.
std::string plain_text(const Topic& topic);
std::string plain_index(const std::vector<Topic>& topics);

/// The files of docs/reference, by name.
std::map<std::string, std::string> markdown_pages(const std::vector<Topic>& topics);
/// Throws BadInput, before it writes any, if one would replace a file that it did not write.
void write_pages(const std::vector<Topic>& topics, const fs::path& folder);

}  // namespace peakproof::reference
