#include "model/history/run_log.hpp"

#include <array>
#include <future>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fcntl.h>
#include <sys/ioctl.h>

#include "support/text.hpp"
#include "support/waiting.hpp"

using namespace peakproof;
using Catch::Matchers::ContainsSubstring;

namespace {

/// A RunLog whose file can be swapped, under it, for a disk that misbehaves.
struct LogOnDisk {
    void swap_disk_for(const Descriptor& other) const {
        for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
            if (std::error_code closed; fs::equivalent(entry, file, closed))
                checked(::dup2(other.get(), std::stoi(entry.path().filename())), "dup2");
        }
    }

    /// Returns once a write is stuck, in a pipe that nobody reads.
    void stall_disk() {
        std::array<int, 2> ends{};
        checked(::pipe(ends.data()), "pipe");
        pipe = Descriptor(ends[0]);
        swap_disk_for(Descriptor(ends[1]));
        const int capacity = ::fcntl(pipe.get(), F_SETPIPE_SZ, 4096);
        std::string noise;
        while (std::ssize(noise) < 4L * capacity) noise += random_hex(16);
        log->record(PodLog{"noisy", noise});
        const auto is_full = [&] {
            int held = 0;
            ::ioctl(pipe.get(), FIONREAD, &held);
            return held == capacity;
        };
        REQUIRE(wait_for(is_full, 1min));
    }

    /// Runs `work` against the stalled disk, then lets the disk catch up and ends the log.
    bool ends_during_stall(const std::function<void()>& work) {
        auto working = std::async(std::launch::async, work);
        const bool ended = working.wait_for(30s) == std::future_status::ready;
        auto draining = std::async(std::launch::async, [&] {
            auto bytes = read_file(file);
            std::array<char, 4096> block{};
            for (ssize_t size = 0; (size = ::read(pipe.get(), block.data(), block.size())) > 0;)
                bytes.append(block.data(), static_cast<std::size_t>(size));
            write_file(file, bytes);
        });
        working.get();
        log.reset();
        draining.get();
        return ended;
    }

    TemporaryDirectory folder;
    fs::path file = folder.path() / history_file_name;
    Secrets secrets;
    std::vector<std::string> failures;
    std::atomic<bool> failed = false;
    std::optional<RunLog> log{std::in_place, file, Header(), secrets, [this](const std::string& reason) {
                                  failures.push_back(reason);
                                  failed = true;
                              }};
    Descriptor pipe;
};

}  // namespace

TEST_CASE_METHOD(LogOnDisk, "a stalled disk holds up neither recording nor reading, and loses nothing") {
    stall_disk();
    double gauge = 0;
    const auto record_and_read = [&] {
        for (int value = 1; value <= 1000; ++value)
            log->record(GaugeSample{SourceId::redis("queue"), static_cast<double>(value)});
        gauge = log->read([](const Latest& latest) { return latest.gauges.at(SourceId::redis("queue")); });
    };
    CHECK(ends_during_stall(record_and_read));
    CHECK(gauge == 1000);
    CHECK(failures.empty());
    const auto history = read_history(file);
    CHECK(history.all<GaugeSample>().size() == 1000);
    CHECK(history.all<Gap>().empty());
    CHECK_FALSE(history.cut_short);
}

TEST_CASE_METHOD(LogOnDisk, "a disk that falls too far behind ends the run, and nothing more is kept for it") {
    stall_disk();
    const auto flood = [&] {
        for (std::size_t count = 0; count < RunLog::most_unwritten + 10; ++count) log->record(PhaseBegan());
        log->record(RunEnded());
    };
    CHECK(ends_during_stall(flood));
    REQUIRE(failures.size() == 1);
    CHECK_THAT(failures[0], ContainsSubstring("the disk is too slow"));
    const auto history = read_history(file);
    CHECK(history.all<PhaseBegan>().size() == RunLog::most_unwritten);
    CHECK(history.all<RunEnded>().empty());
}

TEST_CASE_METHOD(LogOnDisk, "a failed write ends the run, once") {
    swap_disk_for(Descriptor(checked(::open("/dev/full", O_WRONLY | O_CLOEXEC), "open")));
    log->record(PhaseBegan());
    REQUIRE(wait_for([&] { return failed.load(); }, 1min));
    log->record(RunEnded());
    log.reset();
    REQUIRE(failures.size() == 1);
    CHECK_THAT(failures[0], ContainsSubstring("No space left on device"));
}
