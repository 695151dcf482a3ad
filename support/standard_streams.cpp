#include "support/standard_streams.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace peakproof {
namespace {

struct GuardedStream {
    int descriptor;
    std::atomic<int> failure = 0;
};

GuardedStream standard_output{STDOUT_FILENO};
GuardedStream standard_error{STDERR_FILENO};

ssize_t write_or_note(void* cookie, const char* bytes, std::size_t size) {
    auto& stream = *static_cast<GuardedStream*>(cookie);
    for (std::size_t sent = 0; sent < size && stream.failure == 0;) {
        if (const auto written = ::write(stream.descriptor, bytes + sent, size - sent); written >= 0) {
            sent += static_cast<std::size_t>(written);
        } else if (errno == EAGAIN) {
            // Some CI runners hand over a pipe that does not block.
            pollfd writable{.fd = stream.descriptor, .events = POLLOUT};
            ::poll(&writable, 1, -1);
        } else if (errno != EINTR) {
            stream.failure = errno;
        }
    }
    return static_cast<ssize_t>(size);
}

FILE* guarded_file(GuardedStream& stream, int buffering) {
    auto* file = ::fopencookie(&stream, "w", {.write = write_or_note});
    if (file == nullptr) throw std::bad_alloc();
    std::setvbuf(file, nullptr, buffering, BUFSIZ);
    return file;
}

}  // namespace

void guard_standard_streams() {
    // The number of a closed stream would go to the next file, such as a history. This one refuses writes.
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
    }
    // A handler, because child processes would inherit SIG_IGN.
    std::signal(SIGPIPE, [](int) {});
    stdout = guarded_file(standard_output, ::isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF);
    stderr = guarded_file(standard_error, _IONBF);
}

std::error_code standard_output_failure() {
    std::fflush(stdout);
    return {standard_output.failure, std::generic_category()};
}

}  // namespace peakproof
