#include "harness/conductor/live_view.hpp"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "harness/conductor/live_figures.hpp"
#include "harness/report/wording.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

constexpr Duration plain_line_every = 10s;
constexpr std::size_t most_panel_lines = 16;

// A closed pipe must not end a run that has faults to undo.
void emit(const std::string& text) {
    std::fputs(text.c_str(), stderr);
}

bool can_redraw() {
    return ::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb";
}

// The cursor rests on the row below the panel, and cannot go back up to a row that has scrolled away.
std::size_t panel_room() {
    winsize size{};
    if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return most_panel_lines;
    return std::clamp<std::size_t>(size.ws_row - 1U, 1, most_panel_lines);
}

}  // namespace

std::vector<std::string> fit_panel(std::vector<std::string> lines, std::size_t room) {
    if (lines.size() <= room) return lines;
    const auto hidden = lines.size() - room + 1;
    lines.resize(room);
    if (room > 1) lines.back() = fmt::format("and {} more", hidden);
    return lines;
}

LiveView::LiveView(Scenario scenario, const RunLog& log, const Secrets& secrets,
                   std::optional<std::uint16_t> metrics_port)
    : scenario_(std::move(scenario)), log_(log), secrets_(secrets), terminal_(can_redraw()) {
    if (metrics_port) {
        metrics_.emplace(http::ServerOptions{.port = *metrics_port}, [this](const http::Request&) {
            const auto figures = [&](const Latest& latest) {
                return live_metrics(latest, time_left(scenario_, latest, log_.now()));
            };
            return http::Response{.body = log_.read(figures),
                                  .headers = {{"content-type", "text/plain; version=0.0.4"}}};
        });
    }
    thread_ = std::jthread([this](const std::stop_token& stop) {
        while (sleep_for(500ms, stop)) refresh();
    });
}

LiveView::~LiveView() {
    thread_ = {};
    draw("", {});
}

void LiveView::say(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    const auto stamp = terminal_ ? format_moment(log_.now()) : format_utc(std::chrono::system_clock::now());
    draw(fmt::format("{}  {}\n", stamp, printable(secrets_.blank_out(text))), panel_);
}

// In one write, so that the panel does not flicker.
void LiveView::draw(const std::string& above, std::vector<std::string> panel) {
    auto text = panel_.empty() ? above : fmt::format("\x1b[{}F\x1b[J{}", panel_.size(), above);
    panel_ = std::move(panel);
    // With wrapping off, the panel's height is its number of lines.
    for (const auto& line : panel_) {
        text += fmt::format("\x1b[?7l{}{}\x1b[0m\x1b[?7h\n", &line == panel_.data() ? "\x1b[1m" : "  ",
                            printable(secrets_.blank_out(line)));
    }
    emit(text);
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
    if (phase != Phase::load && phase != Phase::drain) {
        draw("", {});
    } else if (terminal_) {
        draw("", fit_panel(std::move(lines), panel_room()));
    } else if (log_.now() - last_line_ >= plain_line_every) {
        last_line_ = log_.now();
        say(fmt::to_string(fmt::join(lines, " | ")));
    }
}

}  // namespace peakproof
