#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

#include "support/descriptor.hpp"
#include "support/files.hpp"
#include "support/units.hpp"

namespace peakproof::lab {

/// Opens a log for appending, and for reading back.
Descriptor open_log(const fs::path& file);

/// Starts a program in a session of its own, where no terminal's signal reaches it. It reads `input` if there is one.
pid_t spawn_detached(std::vector<std::string> arguments, const Descriptor& log, const Descriptor& input = {});

/// Reaps the child if it has ended.
bool has_ended(pid_t child);

/// Reaps this process's children as they end, for at most this long.
void await_children(Duration timeout);

}  // namespace peakproof::lab
