#pragma once

#include <string>

#include <CLI/App.hpp>

namespace peakproof::cli {

/// What is wrong with a command line that `program` could not parse, and what to do about it.
std::string usage_error(const CLI::App& program, const CLI::ParseError& error);

}  // namespace peakproof::cli
