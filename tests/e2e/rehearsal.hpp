#pragma once

#include <optional>

#include "model/history/history.hpp"
#include "tests/fixtures/server_process.hpp"

namespace peakproof::e2e {

using Words = std::vector<std::string>;

inline const fs::path source_folder = PEAKPROOF_SOURCE_DIR;

/// kind inside tests/kind/with-engine.sh, else embedded.
std::string provider();

/// A scenario of tests/e2e/small_app.
std::string small_app(const std::string& name);

/// Makes the image of examples/python, or of a copy of it.
void pack_python_example(const fs::path& example, const fs::path& archive);

/// The entry with this name among the checks of a run folder's verdict.json, or null.
json::value check_in(const fs::path& run, const std::string& name);

/// Makes a folder the current one while it lives, since `fix` writes its patch for that.
class CurrentFolder {
public:
    explicit CurrentFolder(const fs::path& folder) { fs::current_path(folder); }
    CurrentFolder(const CurrentFolder&) = delete;
    CurrentFolder& operator=(const CurrentFolder&) = delete;
    ~CurrentFolder() {
        std::error_code gone;
        fs::current_path(before_, gone);
    }

private:
    fs::path before_ = fs::current_path();
};

/// One `peakproof run` of the real program, begun in the background.
class Rehearsal {
public:
    /// It reuses only a cluster that is kept under `state`.
    explicit Rehearsal(Words arguments, const std::string& command = "run", const fs::path& state = {});
    /// Copies its folder beneath PEAKPROOF_KEEP_RUNS, if that is set.
    ~Rehearsal();
    /// On the cluster that CTest keeps for the [shared] cases; outside CTest, on one of its own of the same shape.
    static Rehearsal on_shared_cluster(Words arguments, const std::string& command = "run");

    pid_t process_id() const { return process_->id(); }
    std::optional<int> exit_code() { return process_->exit_code(); }
    void signal(int number) const { process_->signal(number); }
    void await_output(const std::string& text);
    /// Waits for the end. A wrong exit code fails the test, and shows what the run printed.
    void expect_exit(int code);

    const fs::path& folder() const { return out_; }
    fs::path state_folder() const { return folder_.path(); }
    std::string output() const { return process_->output(); }
    std::string word_after(const std::string& text) const;  ///< In the output.
    std::string cluster_name() const;
    /// What it printed, and every file that it wrote.
    std::string everything() const;
    History history() const;
    json::value verdict() const;
    json::value check(const std::string& name) const;

private:
    TemporaryDirectory folder_;
    fs::path out_;
    std::optional<fixtures::ServerProcess> process_;
};

/// Those that make a run take the cluster that the [shared] cases have.
Words shared_cluster_flags();

}  // namespace peakproof::e2e
