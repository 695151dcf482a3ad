#include "tests/e2e/rehearsal.hpp"

#include <csignal>

#include <catch2/catch_test_macros.hpp>

#include "kind-cluster/tools.hpp"
#include "model/history/history_file.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::e2e {

std::string provider() {
    return environment_value("PEAKPROOF_KIND_NODE_IMAGE") ? "kind" : "embedded";
}

std::string small_app(const std::string& name) {
    return source_folder / "tests/e2e/small_app" / (name + ".yaml");
}

void pack_python_example(const fs::path& example, const fs::path& archive) {
    output_of({{cache_directory() / "python/bin/python", source_folder / "tests/e2e/pack_python_image.py", example,
                "--tag", "registry.example.com/shop/orders:1.0.0", "--output", archive},
               {{"PATH", lab::tool_search_path()}}});
}

Rehearsal::Rehearsal(Words arguments, const std::string& command, const fs::path& state) {
    // A state folder of its own, so that a cluster which the developer keeps is not reused.
    arguments.insert(arguments.begin(),
                     {"/usr/bin/env", "XDG_STATE_HOME=" + (state.empty() ? folder_.path() : state).string(),
                      lab::peakproof_program(), command});
    if (!std::ranges::contains(arguments, "--out")) arguments.append_range(Words{"--out", folder_.path() / "run"});
    out_ = *std::next(std::ranges::find(arguments, "--out"));
    process_.emplace(std::move(arguments), SIGINT);
}

Rehearsal::~Rehearsal() {
    const auto shelf = environment_value("PEAKPROOF_KEEP_RUNS");
    if (!shelf) return;
    const auto kept = fs::path(*shelf) / folder_.path().filename();
    std::error_code none_written;
    fs::create_directories(kept, none_written);
    fs::copy(out_, kept, fs::copy_options::recursive, none_written);
    write_file(kept / "output.txt", output());
}

Words shared_cluster_flags() {
    Words flags{"--cluster", "embedded"};
    for (const auto& setting : split(trim(read_file(source_folder / "tests/e2e/shared-cluster.shape")), '\n'))
        flags.append_range(Words{"--set", "cluster." + setting});
    return flags;
}

Rehearsal Rehearsal::on_shared_cluster(Words arguments, const std::string& command) {
    arguments.append_range(shared_cluster_flags());
    return Rehearsal(std::move(arguments), command, environment_value("SHARED_CLUSTER_STATE").value_or(""));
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

std::string Rehearsal::word_after(const std::string& text) const {
    const auto printed = output();
    const auto from = printed.find(text) + text.size();
    return printed.substr(from, printed.find_first_of(" \n", from) - from);
}

std::string Rehearsal::cluster_name() const {
    return history().all<ClusterFacts>().at(0).name;
}

std::string Rehearsal::everything() const {
    auto text = output();
    for (const auto& file : fs::recursive_directory_iterator(folder())) {
        if (file.is_regular_file())
            text += output_of({{lab::tool("zstd"), "--decompress", "--force", "--stdout", file.path()}});
    }
    return text;
}

History Rehearsal::history() const {
    return read_history(folder() / history_file_name);
}

json::value Rehearsal::verdict() const {
    return json::parse(read_file(folder() / "verdict.json"));
}

json::value Rehearsal::check(const std::string& name) const {
    return check_in(folder(), name);
}

json::value check_in(const fs::path& run, const std::string& name) {
    for (const auto whole = json::parse(read_file(run / "verdict.json"));
         const auto& each : array_at(whole, "/checks")) {
        if (text_at(each, "/name") == name) return each;
    }
    return nullptr;
}

}  // namespace peakproof::e2e
