#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "support/http_server.hpp"
#include "support/json.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {
namespace {

using Catch::Matchers::ContainsSubstring;

const fs::path build_folder = fs::path(PEAKPROOF_PROGRAM_DIR).parent_path();

/// Both packages, unpacked where any user can reach them.
struct Packages {
    Packages() {
        fs::permissions(folder.path(), fs::perms::all);
        output_of({{lab::tool("cpack"), "--config", build_folder / "CPackConfig.cmake", "-B", folder.path()}});
        for (const auto& entry : fs::directory_iterator(folder.path())) {
            if (entry.path().extension() == ".gz") tarball = entry;
            if (entry.path().extension() == ".deb") deb = entry;
        }
        fs::create_directory(prefix);
        output_of({{"tar", "--extract", "--strip-components=1", "--file", tarball, "--directory", prefix}});
        output_of({{"dpkg", "--extract", deb, folder.path() / "deb"}});
    }

    ProgramResult as_nobody(const std::vector<std::string>& words) const {
        Program program{{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env", "--ignore-environment",
                         "--chdir", folder.path(), prefix / "bin/peakproof"}};
        program.arguments.append_range(words);
        auto result = run_program(program);
        UNSCOPED_INFO(result.output << result.errors);
        return result;
    }

    TemporaryDirectory folder{"/tmp"};
    fs::path prefix = folder.path() / "moved here";
    fs::path tarball;
    fs::path deb;
};

void check_contents(const Packages& packages) {
    for (const auto* file :
         {"bin/peakproof-shop", "share/peakproof/deploy/role.yaml", "share/peakproof/CHANGELOG.md",
          "share/peakproof/docs/install.md", "share/peakproof/examples/python/chart/templates/_helpers.tpl",
          "share/doc/peakproof/copyright", "share/bash-completion/completions/peakproof"}) {
        INFO(file);
        CHECK(fs::is_regular_file(packages.prefix / file));
    }
    CHECK_THAT(read_file(packages.prefix / "share/doc/peakproof/libraries"), ContainsSubstring("openssl-"));
    CHECK_THAT(output_of({{"find", packages.prefix / "share/doc/peakproof/licences", "-type", "f"}}),
               ContainsSubstring("openssl-"));
    CHECK(output_of({{"diff", "--recursive", packages.prefix, packages.folder.path() / "deb/usr"}}).empty());
    CHECK(output_of({{"dpkg-deb", "--field", packages.deb, "Version"}}) == packages.as_nobody({"--version"}).output);
    CHECK(output_of({{"dpkg-deb", "--field", packages.deb, "Architecture"}}) ==
          output_of({{"dpkg", "--print-architecture"}}));
}

void check_independence(const fs::path& prefix) {
    const auto ties = run_program({{"grep", "--recursive", "--files-with-matches", "--fixed-strings", "-e",
                                    pinned_environment(), prefix / "lib"}});
    INFO(ties.output << ties.errors);
    CHECK(ties.exit_code == 1);
    for (const auto* program : {"bin/peakproof", "bin/peakproof-shop"}) {
        CHECK_THAT(output_of({{"ldd", prefix / program}}),
                   ContainsSubstring("libstdc++.so.6 => " + prefix.string()) && !ContainsSubstring("not found"));
        // The environment follows in the build's search path.
        CHECK_FALSE(read_file(prefix / program).contains("lib/peakproof:"));
    }
    for (const auto* library : {"lib/peakproof/libcurl.so.4", "lib/peakproof/libcrypto.so.3"}) {
        CHECK(read_file(prefix / library).contains("/etc/ssl/certs/ca-certificates.crt"));
    }
}

void check_commands_without_root(const Packages& packages) {
    const auto scenarios = packages.prefix / "share/peakproof/scenarios";
    for (const auto& source : fs::directory_iterator(PEAKPROOF_SOURCE_DIR "/scenarios")) {
        if (!fs::exists(source.path() / "scenario.yaml")) continue;
        CHECK(packages.as_nobody({"validate", scenarios / source.path().filename()}).exit_code == 0);
    }
    CHECK(packages.as_nobody({"audit", scenarios / "month-end"}).exit_code == 0);
    CHECK(packages.as_nobody({"audit", scenarios / "month-end", "--variant", "as-launched"}).exit_code == 1);

    const http::Server server({}, [](const http::Request&) { return http::Response{.status = 200}; });
    const auto load = packages.as_nobody(
        {"load", fmt::format("http://127.0.0.1:{}/", server.port()), "--rate", "20", "--duration", "1s", "--json"});
    CHECK(integer_at(json::parse(load.output), "/ok") == 20);

    const auto run = packages.folder.path() / "run";
    fs::create_directory(run);
    fs::permissions(run, fs::perms::all);
    fs::copy(PEAKPROOF_SOURCE_DIR "/tests/unit/scenario/format-1.jsonl.zst", run / "history.jsonl.zst");
    const auto judged = packages.as_nobody({"judge", run});
    CHECK(fs::exists(run / "report.html"));
    CHECK(judged.exit_code == peakproof({"judge", run}).exit_code);
}

void check_action_uses(const fs::path& package) {
    const auto step = run_program({{PEAKPROOF_SOURCE_DIR "/scripts/action.sh"},
                                   {{"PACKAGE", package},
                                    {"SCENARIOS", PEAKPROOF_SOURCE_DIR "/scenarios/no-drain"},
                                    {"ARGUMENTS", "--dry-run"},
                                    {"OUT", package.parent_path() / "action"}}});
    INFO(step.errors);
    CHECK(step.exit_code == 0);
    CHECK_THAT(step.output, ContainsSubstring("The pinned tools are in") && ContainsSubstring("orchestrator"));
}

}  // namespace

// One case, because packing takes seconds.
TEST_CASE("the packages are complete, stand alone in any folder, and need no root", "[uninstrumented]") {
    const Packages packages;
    check_contents(packages);
    check_independence(packages.prefix);
    check_commands_without_root(packages);
    check_action_uses(packages.tarball);
    check_action_uses(packages.deb);
}

}  // namespace peakproof::test
