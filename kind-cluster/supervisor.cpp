#include "kind-cluster/supervisor.hpp"

#include <array>
#include <csignal>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "kind-cluster/driver.hpp"
#include "kind-cluster/spawn.hpp"
#include "kind-cluster/tools.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::lab {
namespace {

// A kept cluster must not hold the pipes and locks of the shell that started it.
void close_inherited_files() {
    std::vector<int> numbers;
    for (const auto& entry : fs::directory_iterator("/proc/self/fd"))
        numbers.push_back(std::stoi(entry.path().filename()));
    for (const int number : numbers) {
        if (number > STDERR_FILENO) ::close(number);
    }
}

bool owner_is_gone() {
    pollfd lifeline{.fd = STDIN_FILENO, .events = POLLIN};
    return ::poll(&lifeline, 1, 0) > 0;
}

// The record goes last, so that a removal that is cut short is taken up again.
void remove_remains(const ClusterHome& home) {
    driver_for(home)->demolish();
    for (const auto& entry : fs::directory_iterator(home.folder())) {
        if (entry.is_directory()) fs::remove_all(entry);
    }
}

// A failure, as when the container engine is off, must not stand in the way of other clusters.
void sweep(const ClusterHome& home) try {
    remove_remains(home);
    fs::remove_all(home.folder());
} catch (const Interrupted&) {
    throw;
} catch (const std::runtime_error& error) {
    fmt::println(stderr, "cannot yet remove what is left of {}: {}", home.name, error.what());
}

}  // namespace

Ownership::Ownership(Provider provider, const ClusterShape& shape) {
    const auto lock = ClusterHome::lock_all();
    home_ = ClusterHome::create(provider, shape);
    log_ = open_log(home_.folder() / "supervisor.log");
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
    lifeline_ = Descriptor(ends[1]);
    supervisor_ = spawn_detached({peakproof_program(), "cluster-supervisor", home_.name}, log_, Descriptor(ends[0]));
    // Until it has made its claim, another process would take the folder for abandoned.
    wait_for([&] { return home_.supervisor() || has_ended(supervisor_); }, 1min, {}, 5ms);
}

Ownership::~Ownership() {
    lifeline_ = {};
    if (home_.kept()) return;
    if (!has_ended(supervisor_)) ::kill(supervisor_, SIGTERM);
    ::waitpid(supervisor_, nullptr, 0);
}

void Ownership::require_running() const {
    if (!has_ended(supervisor_)) return;
    throw std::runtime_error(fmt::format("the {} cluster did not start: {}", name_of(home_.provider),
                                         trim(read_file(fmt::format("/proc/self/fd/{}", log_.get())))));
}

void supervise(const std::string& name) {
    close_inherited_files();
    ::umask(022);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    ::setenv("PATH", tool_search_path().c_str(), 1);
    catch_interrupts();
    const auto home = ClusterHome::read(name);
    fs::current_path("/");
    const auto claim = home.claim();
    const auto driver = driver_for(home);
    const auto let_go = [&] { return owner_is_gone() && (!home.kept() || home.runs_without_supervisor()); };
    try {
        driver->host([&] { return !interruption().stop_requested() && !let_go(); });
        if (home.kept() && home.runs_without_supervisor() && !interruption().stop_requested()) return;
    } catch (const std::exception& error) {
        if (!interruption().stop_requested()) fmt::println(stderr, "{}\n{}", error.what(), preserve_logs(home));
    }
    // What kind had set going must settle before it can all be found.
    await_children(10s);
    remove_remains(home);
    const auto lock = ClusterHome::lock_all();
    fs::remove_all(home.folder());
}

std::vector<ClusterHome> running_clusters() {
    const auto lock = ClusterHome::lock_all();
    std::vector<ClusterHome> running;
    for (auto& home : ClusterHome::all()) {
        if (home.supervisor() || (home.kept() && home.runs_without_supervisor())) {
            running.push_back(std::move(home));
        } else {
            sweep(home);
        }
    }
    return running;
}

void remove_cluster(const ClusterHome& home) {
    fs::remove(home.folder() / "kept");
    // The id reads as 0 for a supervisor in another PID namespace. It stops once it sees that it is not kept.
    if (const auto supervisor = home.supervisor(); supervisor > 0) ::kill(*supervisor, SIGTERM);
    wait_for([&] { return !home.supervisor(); }, 5min);
    running_clusters();
    if (fs::exists(home.folder())) throw std::runtime_error(home.name + " is still there; try again later");
}

}  // namespace peakproof::lab
