#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/units.hpp"

namespace peakproof {

struct Program {
    std::vector<std::string> arguments;              ///< The first is a path, or a name on PATH. No shell is involved.
    std::map<std::string, std::string> environment;  ///< Added to this process's own.
    std::string input;
    Duration timeout = 10min;
};

struct ProgramResult {
    int exit_code = 0;
    std::string output;
    std::string errors;
};

/// Looks beside peakproof itself, then on PATH.
std::optional<fs::path> find_program(const std::string& name);

/// Throws if the program is missing or outlasts its time-out; Interrupted on an interrupt.
ProgramResult run_program(const Program& program);

/// Returns the output. A non-zero exit throws, with the command line and what it printed.
std::string output_of(const Program& program);

}  // namespace peakproof
