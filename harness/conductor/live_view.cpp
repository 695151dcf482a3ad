#include "harness/conductor/live_view.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include "harness/conductor/live_figures.hpp"
#include "harness/report/wording.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration plain_line_every = 10s;
constexpr std::size_t most_panel_lines = 16;

// A closed pipe must not end a run that has faults to undo.
void emit(const std::string& text) {
    std::fputs(text.c_str(), stderr);
}

}  // namespace

LiveView::LiveView(Scenario scenario, const RunLog& log, const Secrets& secrets,
                   std::optional<std::uint16_t> metrics_port)
    : scenario_(std::move(scenario)), log_(log), secrets_(secrets), terminal_(::isatty(STDERR_FILENO) != 0) {
    if (metrics_port) {
        metrics_.emplace(http::ServerOptions{.port = *metrics_port}, [this](const http::Request&) {
            return http::Response{.body = log_.read(live_metrics),
                                  .headers = {{"content-type", "text/plain; version=0.0.4"}}};
        });
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
        while (sleep_for(500ms, stop)) refresh();
    });
}

LiveView::~LiveView() {
    thread_ = {};
    erase_panel();
}

void LiveView::say(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    erase_panel();
    const auto stamp = terminal_ ? format_moment(log_.now()) : format_utc(std::chrono::system_clock::now());
    emit(fmt::format("{}  {}\n", stamp, report::printable(secrets_.blank_out(text))));
}

void LiveView::erase_panel() {
    if (panel_lines_ > 0) emit(fmt::format("\x1b[{}F\x1b[J", std::exchange(panel_lines_, 0)));
}

void LiveView::refresh() {
    auto [lines, faults, phase] = log_.read([&](const Latest& latest) {
        return std::tuple(live_lines(scenario_, latest, log_.now()), latest.active_faults, latest.phase);
    });
    const std::scoped_lock lock(mutex_);
    for (const auto& fault : faults) {
        if (!faults_shown_.contains(fault)) say("Fault began: " + fault);
    }
    for (const auto& fault : std::exchange(faults_shown_, faults)) {
        if (!faults.contains(fault)) say("Fault over: " + fault);
    }
    erase_panel();
    if (phase != Phase::load && phase != Phase::drain) return;
    if (!faults.empty()) lines.insert(lines.begin() + 1, fmt::format("fault: {}", fmt::join(faults, ", ")));
    if (terminal_) {
        panel_lines_ = std::min(lines.size(), most_panel_lines);
        // With wrapping off, the panel's height is its number of lines.
        for (std::size_t row = 0; row < panel_lines_; ++row)
            emit(fmt::format("\x1b[?7l{}{}\x1b[0m\x1b[?7h\n", row == 0 ? "\x1b[1m" : "  ",
                             report::printable(lines[row])));
    } else if (log_.now() - last_line_ >= plain_line_every) {
        last_line_ = log_.now();
        say(fmt::to_string(fmt::join(lines, " | ")));
    }
}

}  // namespace peakproof
