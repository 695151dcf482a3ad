#include "kind-cluster/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include "support/waiting.hpp"

namespace peakproof::lab {

Descriptor open_log(const fs::path& file) {
    return Descriptor(
        checked(::open(file.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600), "cannot open " + file.string()));
}

pid_t spawn_detached(std::vector<std::string> arguments, const Descriptor& log, const Descriptor& input) {
    std::vector<char*> pointers;
    pointers.reserve(arguments.size() + 1);
    for (auto& argument : arguments) pointers.push_back(argument.data());
    pointers.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    if (input) {
        ::posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
    } else {
        ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    }
    ::posix_spawn_file_actions_adddup2(&actions, log.get(), STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, log.get(), STDERR_FILENO);
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);

    pid_t child = 0;
    const int error = ::posix_spawnp(&child, pointers[0], &actions, &attributes, pointers.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + arguments[0]);
    return child;
}

bool has_ended(pid_t child) {
    return ::waitpid(child, nullptr, WNOHANG) != 0;
}

void await_children(Duration timeout) {
    wait_for([] { return ::waitpid(-1, nullptr, WNOHANG) < 0; }, timeout, {}, 10ms);
}

}  // namespace peakproof::lab
