#include "kind-cluster/embedded/daemons.hpp"

#include <algorithm>
#include <ranges>
#include <thread>

#include <fmt/ranges.h>
#include <sys/wait.h>

#include "kind-cluster/spawn.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

constexpr int tolerated_early_ends = 2;
constexpr auto early = 15s;

std::string last_lines(const fs::path& log) {
    const auto lines = split(trim(read_file(log)), '\n');
    return fmt::format("{}",
                       fmt::join(lines.end() - std::min<std::ptrdiff_t>(8, std::ssize(lines)), lines.end(), "\n"));
}

}  // namespace

Daemons::Daemons(fs::path log_folder) : log_folder_(std::move(log_folder)) {
    fs::create_directories(log_folder_);
}

void Daemons::start(std::vector<std::string> arguments) {
    launch(daemons_.emplace_back(std::move(arguments)));
}

void Daemons::tend_until(const std::function<bool()>& done, Duration interval) {
    while (!done()) {
        // Process 1 also inherits every orphan, such as containerd's shims.
        for (pid_t ended = 0; (ended = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
            const auto daemon = std::ranges::find(daemons_, ended, &Daemon::process);
            if (daemon != daemons_.end()) revive(*daemon);
        }
        std::this_thread::sleep_for(interval);
    }
}

void Daemons::launch(Daemon& daemon) const {
    daemon.process = spawn_detached(daemon.arguments, open_log(log_of(daemon)));
    daemon.started = Clock::now();
}

void Daemons::revive(Daemon& daemon) const {
    daemon.early_ends = since(daemon.started) < early ? daemon.early_ends + 1 : 0;
    if (daemon.early_ends > tolerated_early_ends) {
        throw std::runtime_error(fmt::format("{} keeps failing:\n{}", daemon.arguments[0], last_lines(log_of(daemon))));
    }
    launch(daemon);
}

fs::path Daemons::log_of(const Daemon& daemon) const {
    return log_folder_ / (daemon.arguments[0] + ".log");
}

}  // namespace peakproof::lab
