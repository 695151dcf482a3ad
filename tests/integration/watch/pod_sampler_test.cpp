#include <boost/scope/scope_exit.hpp>
#include <catch2/catch_test_macros.hpp>
#include <sched.h>
#include <sys/mount.h>

#include "harness/observers/observer.hpp"
#include "support/waiting.hpp"
#include "tests/integration/watch/control_plane.hpp"
#include "tests/integration/watch/relay.hpp"

namespace peakproof {

ObserverFactory add_pod_samplers;

TEST_CASE("the pod sampler does not claim to look while its watch is down") {
    auto& plane = test::ControlPlane::shared();
    test::Relay relay(plane.port());
    const auto api = plane.client(plane.port());
    api.create("/api/v1/namespaces", {{"metadata", {{"name", "sampled"}}}});
    api.create("/api/v1/namespaces/sampled/services",
               json::parse(R"({"metadata": {"name": "web"}, "spec": {"ports": [{"port": 80}]}})"));

    // What a pod is given, in a mount namespace of the test's own.
    REQUIRE(::unshare(CLONE_NEWNS) == 0);
    REQUIRE(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0);
    REQUIRE(::mount("tmpfs", "/var/run", "tmpfs", 0, nullptr) == 0);
    const boost::scope::scope_exit unmount([] { ::umount2("/var/run", MNT_DETACH); });
    const fs::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
    fs::create_directories(account);
    write_file(account / "namespace", "sampled");
    write_file(account / "ca.crt", plane.authority());
    write_file(account / "token", test::ControlPlane::token);
    ::setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
    ::setenv("KUBERNETES_SERVICE_PORT", std::to_string(relay.port()).c_str(), 1);

    std::atomic<int> gaps = 0;
    const Recorder recorder{[origin = Clock::now()] { return since(origin); },
                            [&](const Event& event) { gaps += std::holds_alternative<Gap>(event) ? 1 : 0; }};
    Scenario scenario;
    scenario.load["users"].http.emplace().url = "http://web/";
    scenario.needs.sampled_services.emplace("web", "users");
    Observers observers;
    add_pod_samplers(scenario, observers);
    const auto looks = [&] {
        try {
            observers.at(0)->sample(recorder);
            return true;
        } catch (const std::runtime_error& error) {
            UNSCOPED_INFO(error.what());
            return false;
        }
    };

    REQUIRE(looks());
    relay.cut();
    REQUIRE(wait_for([&] { return !looks(); }, 30s));
    api.create("/apis/discovery.k8s.io/v1/namespaces/sampled/endpointslices", json::parse(R"({
        "metadata": {"name": "web-1", "labels": {"kubernetes.io/service-name": "web"}}, "addressType": "IPv4"})"));
    CHECK_FALSE(wait_for(looks, 2s));
    relay.mend();
    CHECK(wait_for(looks, 30s));
    CHECK(gaps == 1);
}

}  // namespace peakproof
