#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/yaml.hpp"

namespace peakproof::fuzz {

/// Makes a finding of a wrong result.
void require(bool holds, const char* claim);

/// False if it throws BadInput.
bool is_accepted(const std::function<void()>& parse);

/// Runs them all, and refuses if each did.
void any_accepts(std::initializer_list<std::function<void()>> parsers);

/// A server's bad answer is refused with a plain std::runtime_error. Those of libraries are vague, and stay findings.
void from_server(const std::function<void()>& parse);

/// The pattern counts from the top of the repository.
std::vector<fs::path> files_matching(const std::string& pattern);

/// Writes to a folder that lasts as long as the process.
fs::path scratch_file(const std::string& name, std::string_view content);

/// Refuses a text that holds none.
yaml::Node first_document(std::string_view text);

/// Points each of these keys, at any depth, at a file of ours.
void redirect_paths(yaml::Node& node, const std::vector<std::string_view>& keys, const fs::path& file);

}  // namespace peakproof::fuzz
