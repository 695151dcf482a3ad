#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sys/types.h>

#include "support/files.hpp"
#include "support/units.hpp"

namespace peakproof::lab {

/// The programs of one sandbox, as its process 1 sees them. They end with the sandbox.
class Daemons {
public:
    explicit Daemons(fs::path log_folder);

    void start(std::vector<std::string> arguments);

    /// Keeps the programs running until `done`. One that ends is started again, as systemd would do; but one that
    /// keeps failing throws, with the end of its log.
    void tend_until(const std::function<bool()>& done, Duration interval);

private:
    struct Daemon {
        std::vector<std::string> arguments;
        pid_t process = 0;
        Clock::time_point started;
        int early_ends = 0;
    };

    void launch(Daemon& daemon) const;
    void revive(Daemon& daemon) const;
    fs::path log_of(const Daemon& daemon) const;

    fs::path log_folder_;
    std::vector<Daemon> daemons_;
};

}  // namespace peakproof::lab
