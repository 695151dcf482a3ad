#pragma once

#include <sys/resource.h>

namespace peakproof::net {

/// The usual soft limit of 1,024 open files is too few for a connection each.
inline void raise_descriptor_limit() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace peakproof::net
