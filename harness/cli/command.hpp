#pragma once

#include <functional>

#include <CLI/App.hpp>

#include "support/error.hpp"

namespace peakproof::cli {

/// What to do once the whole command line has been read.
using Action = std::function<ExitCode()>;

/// Declares a command's options on its own `CLI::App`, and returns its action.
using Command = Action(CLI::App& command);

}  // namespace peakproof::cli
