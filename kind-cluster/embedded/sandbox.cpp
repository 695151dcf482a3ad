#include "kind-cluster/embedded/sandbox.hpp"

#include <csignal>

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "kind-cluster/spawn.hpp"
#include "support/process.hpp"

namespace peakproof::lab {
namespace {

[[noreturn]] void become_init(const std::function<void()>& body) {
    try {
        ::prctl(PR_SET_PDEATHSIG, SIGKILL);
        checked(::unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS), "cannot make namespaces");
        checked(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "cannot make mounts private");
        mount_new("proc", "/proc");
        body();
    } catch (const std::exception& error) {
        fmt::println(stderr, "{}", error.what());
    }
    ::_exit(1);
}

}  // namespace

Sandbox::Sandbox(const std::function<void()>& body) {
    const Descriptor own(checked(::open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC), "cannot open the PID namespace"));
    checked(::unshare(CLONE_NEWPID), "cannot make a PID namespace");
    init_ = ::fork();
    if (init_ == 0) become_init(body);
    checked(init_, "fork");
    checked(::setns(own.get(), CLONE_NEWPID), "cannot return to the PID namespace");
}

Sandbox::~Sandbox() {
    if (running()) ::kill(init_, SIGKILL);
}

bool Sandbox::running() {
    if (init_ != 0 && has_ended(init_)) init_ = 0;
    return init_ != 0;
}

void mount_new(const std::string& type, const fs::path& target, const std::string& options) {
    fs::create_directories(target);
    checked(::mount(type.c_str(), target.c_str(), type.c_str(), 0, options.c_str()), "cannot mount " + target.string());
}

void mount_bind(const fs::path& source, const fs::path& target) {
    if (!fs::exists(target)) {
        fs::create_directories(fs::is_directory(source) ? target : target.parent_path());
        if (!fs::is_directory(source)) write_file(target, "");
    }
    checked(::mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr), "cannot mount " + target.string());
}

bool try_to_set(const fs::path& file, std::string_view value) {
    const Descriptor handle(::open(file.c_str(), O_WRONLY | O_CLOEXEC));
    return handle && ::write(handle.get(), value.data(), value.size()) == std::ssize(value);
}

void set(const fs::path& file, std::string_view value) {
    if (!try_to_set(file, value))
        throw std::system_error(errno, std::generic_category(), "cannot set " + file.string());
}

void configure_network(const std::string& commands) {
    output_of({.arguments = {"ip", "-batch", "-"}, .input = commands});
}

}  // namespace peakproof::lab
