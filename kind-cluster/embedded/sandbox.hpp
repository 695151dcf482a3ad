#pragma once

#include <functional>
#include <string>

#include <sys/types.h>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace peakproof::lab {

/// Runs a function as process 1 of new PID, mount, network, IPC and UTS namespaces. When that process ends, the kernel
/// ends all that it started, and drops its mounts and links. It ends with this object, and with this process.
class Sandbox {
public:
    explicit Sandbox(const std::function<void()>& body);
    Sandbox(Sandbox&& other) noexcept : init_(std::exchange(other.init_, 0)) {}
    ~Sandbox();

    bool running();

private:
    pid_t init_ = 0;
};

/// Both make the target if it is missing.
void mount_new(const std::string& type, const fs::path& target, const std::string& options = {});
void mount_bind(const fs::path& source, const fs::path& target);

/// Writes to a file of the kernel's.
bool try_to_set(const fs::path& file, std::string_view value);
void set(const fs::path& file, std::string_view value);

/// Runs commands of `ip`, one a line.
void configure_network(const std::string& commands);

}  // namespace peakproof::lab
