#pragma once

#include <fcntl.h>
#include <sys/file.h>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace peakproof::lab {

/// Makes the folder and waits for its lock, which lasts as long as the result.
[[nodiscard]] inline Descriptor lock_folder(const fs::path& folder, int mode = LOCK_EX) {
    fs::create_directories(folder);
    const auto action = "cannot lock " + folder.string();
    Descriptor handle(checked(::open(folder.c_str(), O_RDONLY | O_CLOEXEC), action));
    checked(::flock(handle.get(), mode), action);
    return handle;
}

}  // namespace peakproof::lab
