#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

namespace peakproof::e2e {

/// A process of this embedded cluster and no other, by its program's name and a part of its environment.
std::optional<pid_t> process_of(const std::string& cluster, const std::string& program,
                                const std::string& environment = {});

}  // namespace peakproof::e2e
