#include "tests/e2e/rehearsal.hpp"

#include <csignal>

#include <catch2/catch_test_macros.hpp>

#include "harness/history/history_file.hpp"
#include "kind-cluster/tools.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::e2e {

std::string provider() {
    return environment_value("PEAKPROOF_KIND_NODE_IMAGE") ? "kind" : "embedded";
}

Rehearsal::Rehearsal(Words arguments, const std::string& command, const fs::path& state) {
    // A state folder of its own, so that a cluster which the developer keeps is not reused.
    arguments.insert(arguments.begin(),
                     {"/usr/bin/env", "XDG_STATE_HOME=" + (state.empty() ? folder_.path() : state).string(),
                      lab::peakproof_program(), command, "--out", folder()});
    process_.emplace(std::move(arguments), SIGINT);
}

void Rehearsal::await_output(const std::string& text) {
    wait_for([&] { return process_->exit_code() || output().contains(text); }, 5min);
    INFO(output());
    REQUIRE(output().contains(text));
}

void Rehearsal::expect_exit(int code) {
    wait_for([&] { return process_->exit_code().has_value(); }, 15min);
    INFO(output());
    REQUIRE(process_->exit_code() == code);
}

History Rehearsal::history() const {
    return read_history(folder() / history_file_name);
}

json::value Rehearsal::verdict() const {
    return json::parse(read_file(folder() / "verdict.json"));
}

json::value Rehearsal::check(const std::string& name) const {
    for (const auto whole = verdict(); const auto& each : array_at(whole, "/checks")) {
        if (text_at(each, "/name") == name) return each;
    }
    return nullptr;
}

}  // namespace peakproof::e2e
