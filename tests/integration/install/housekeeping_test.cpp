#include <catch2/matchers/catch_matchers_string.hpp>

#include "kind-cluster/cluster_home.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A cache and a state directory of the test's own, each with something in it.
struct UsedMachine : PrivateState {
    UsedMachine() {
        ::setenv("XDG_CACHE_HOME", (folder.path() / "cache").c_str(), 1);
        put(cache_directory() / "layers/layer");
        put(state_directory() / "failed-cluster/kubelet.log");
    }
    ~UsedMachine() { ::setenv("XDG_CACHE_HOME", real_cache.parent_path().c_str(), 1); }

    static fs::path put(const fs::path& file) {
        fs::create_directories(file.parent_path());
        write_file(file, "");
        return file;
    }

    fs::path real_cache = cache_directory();
};

}  // namespace

TEST_CASE_METHOD(UsedMachine, "purge deletes the cache, the state and a dead cluster's folder") {
    lab::ClusterHome::create(Provider::embedded, {});
    put(cache_directory() / "lint/installed-0123");
    const auto purged = peakproof({"purge"});
    CHECK(purged.exit_code == 0);
    CHECK_THAT(purged.output, ContainsSubstring("Deleted " + (cache_directory() / "layers").string()));
    CHECK_FALSE(fs::exists(cache_directory()));
    CHECK_FALSE(fs::exists(state_directory()));
    CHECK(peakproof({"purge"}).output == "There is nothing to delete.\n");
}

TEST_CASE_METHOD(UsedMachine, "purge leaves runs, other programs' files and what a link points to") {
    const std::vector kept{put(state_directory() / "runs/1/verdict.json"), put(folder.path() / "cache/other/file"),
                           put(folder.path() / "elsewhere/file"), put(cache_directory() / "README.md"),
                           put(cache_directory() / "notes/file")};
    fs::create_directory_symlink(folder.path() / "elsewhere", cache_directory() / "kafka");
    CHECK(peakproof({"purge"}).exit_code == 0);
    for (const auto& file : kept) CHECK(fs::exists(file));
    CHECK_FALSE(fs::exists(state_directory() / "failed-cluster"));
}

TEST_CASE_METHOD(UsedMachine, "purge deletes nothing while a cluster is claimed, from any state directory") {
    const auto home = lab::ClusterHome::create(Provider::embedded, {});
    const auto claim = home.claim();
    const auto here = peakproof({"purge"});
    CHECK(here.exit_code == 4);
    CHECK_THAT(here.errors, ContainsSubstring(home.name));
    const auto elsewhere =
        run_program({{lab::peakproof_program(), "purge"}, {{"XDG_STATE_HOME", folder.path() / "other"}}});
    CHECK(elsewhere.exit_code == 4);
    CHECK_THAT(elsewhere.errors, ContainsSubstring("is using " + cache_directory().string()));
    CHECK(fs::exists(cache_directory() / "layers/layer"));
    CHECK(fs::exists(home.folder()));
}

TEST_CASE_METHOD(UsedMachine, "setup needs micromamba only when a pinned tool is missing") {
    const auto setup = [](const fs::path& cache) {
        return run_program(
            {{lab::peakproof_program(), "setup"}, {{"PATH", "/nowhere"}, {"XDG_CACHE_HOME", cache.parent_path()}}});
    };
    CHECK(setup(real_cache).exit_code == 0);
    const auto bare = setup(cache_directory());
    CHECK(bare.exit_code == 4);
    CHECK_THAT(bare.errors, ContainsSubstring("micromamba is needed"));
}

}  // namespace peakproof::test
