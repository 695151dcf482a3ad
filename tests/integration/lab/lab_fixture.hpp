#pragma once

#include <catch2/catch_test_macros.hpp>

#include "kind-cluster/lab_cluster.hpp"
#include "kind-cluster/tools.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof::test {

inline ProgramResult peakproof(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), lab::peakproof_program());
    return run_program({arguments});
}

/// Hides the user's own clusters and container engine from the test, and removes any cluster that the test keeps.
struct PrivateState {
    PrivateState() {
        ::setenv("XDG_STATE_HOME", folder.path().c_str(), 1);
        ::setenv("KIND_EXPERIMENTAL_PROVIDER", "docker", 1);
        ::setenv("DOCKER_HOST", ("unix://" + (folder.path() / "no-engine").string()).c_str(), 1);
    }
    ~PrivateState() { peakproof({"cluster", "down"}); }

    TemporaryDirectory folder;
};

inline void quietly(const std::string& /*step*/) {}

struct Kubectl {
    fs::path kubeconfig;

    Program command(std::vector<std::string> arguments, std::string input = {}) const {
        arguments.insert(arguments.begin(), {lab::tool("kubectl"), "--kubeconfig", kubeconfig, "--cache-dir",
                                             kubeconfig.parent_path() / "kubectl"});
        return {.arguments = std::move(arguments), .input = std::move(input)};
    }

    std::string operator()(std::vector<std::string> arguments, std::string input = {}) const {
        return std::string(trim(output_of(command(std::move(arguments), std::move(input)))));
    }

    ProgramResult shell(const std::string& pod, const std::string& script) const {
        return run_program(command({"exec", pod, "--", "sh", "-c", script}));
    }

    void await(const std::string& object, const std::string& state) const {
        const auto waited = run_program(command({"wait", "--for=create", "--for=" + state, "--timeout=120s", object}));
        if (waited.exit_code == 0) return;
        FAIL(waited.errors << run_program(command({"describe", object})).output
                           << run_program(command({"logs", "--tail=30", object})).output);
    }

    /// Starts a pod that must run to its end, and returns what it printed.
    std::string output_of_pod(const std::string& name, const std::string& image,
                              const std::vector<std::string>& arguments) const {
        std::vector<std::string> run{"run", name, "--image=" + image, "--restart=Never", "--"};
        run.insert(run.end(), arguments.begin(), arguments.end());
        (*this)(run);
        await("pod/" + name, "jsonpath={.status.phase}=Succeeded");
        return (*this)({"logs", name});
    }
};

}  // namespace peakproof::test
