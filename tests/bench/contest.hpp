#pragma once

#include <ctime>
#include <functional>
#include <string>
#include <vector>

#include "support/units.hpp"

namespace peakproof::bench {

struct Measurement {
    double done = 0;  ///< Requests or messages that succeeded.
    double cpu_seconds = 0;
    double peak_mebibytes = 0;  ///< Zero if not measured.
    std::string remark;
};

struct Entrant {
    std::string name;
    std::function<Measurement()> run;
};

/// Runs the entrants in turn, `rounds` times over, and prints each one's median beside the first's.
void hold_contest(std::string_view title, int rounds, const std::vector<Entrant>& entrants);

/// What is measured gets one core, and all that serves it another. Programs and threads inherit the choice.
enum class Core { measured, serving };
void move_to(Core core);

/// Runs a command line on the measured core. `read` fills in `done` from what it printed.
Measurement measure(std::vector<std::string> arguments,
                    const std::function<void(const std::string&, Measurement&)>& read);

/// `peakproof ARGUMENTS --json`, where no argument holds a space.
Measurement measure_peakproof(const std::string& arguments);

/// A bare send-and-receive loop on io_uring, against a server on loopback.
Measurement measure_floor(std::uint16_t port, int connections, int seconds);

double cpu_seconds_on(clockid_t clock);

/// The number that stands just before `label`.
double number_before(std::string_view text, std::string_view label);

struct Settings {
    int seconds = 4;
    int rounds = 3;
};

// Each runs the contest of that name.
void http_contest(const std::string& name, const Settings& settings);
void grpc_contest(const std::string& name, const Settings& settings);
void forecast_contest(const std::string& name, const Settings& settings);
void kafka_contest(const std::string& name, const Settings& settings);

}  // namespace peakproof::bench
