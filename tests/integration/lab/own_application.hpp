#pragma once

#include <catch2/matchers/catch_matchers_string.hpp>
#include <fmt/format.h>

#include "kind-cluster/images/recipes.hpp"
#include "support/error.hpp"
#include "support/http_server.hpp"
#include "tests/integration/lab/lab_fixture.hpp"

namespace peakproof::test {

/// An image that prints a word.
inline lab::Image speaking_image(const std::string& name, const std::string& word) {
    return {.name = name, .layers = {lab::shell_layer()}, .entrypoint = {"echo", word}};
}

/// Serves one image on loopback, under any name but "absent".
class Registry {
public:
    explicit Registry(const lab::Image& image) : manifest_(lab::manifest_digest(image)) {
        lab::write_archive(image, files_.path() / "image.tar");
        output_of({{"tar", "--extract", "--directory", files_.path(), "--file", files_.path() / "image.tar"}});
    }

    std::string address() const { return fmt::format("127.0.0.1:{}", server_.port()); }

private:
    http::Response answer(const http::Request& request) const {
        if (request.path == "/v2/") return {};
        if (request.path.contains("absent")) return {404};
        const bool is_manifest = request.path.contains("/manifests/");
        const auto digest = is_manifest ? manifest_ : fs::path(request.path).filename().string();
        return {200,
                read_file(files_.path() / "blobs/sha256" / digest.substr(digest.find(':') + 1)),
                {{"docker-content-digest", digest},
                 {"content-type",
                  is_manifest ? "application/vnd.oci.image.manifest.v1+json" : "application/octet-stream"}}};
    }

    TemporaryDirectory files_;
    std::string manifest_;
    http::Server server_{{}, [this](const http::Request& request) { return answer(request); }};
};

inline void check_own_application(LabCluster& cluster) {
    const TemporaryDirectory work;
    const auto archive = work.path() / "app.tar";
    lab::write_archive(speaking_image("team/app:1", "archive"), archive);
    const Registry registry(speaking_image({}, "registry"));
    const auto remote = registry.address() + "/team/app:2";
    const auto from_podman = work.path() / "podman.tar";
    lab::write_archive(speaking_image("localhost/built:1", "podman"), from_podman);
    cluster.provide_images({"team/app:1", "built:1", remote},
                           {{"team/app:1", {.archive = archive}}, {"built:1", {.archive = from_podman}}});

    const Kubectl kubectl{cluster.kubeconfig()};
    CHECK(kubectl.output_of_pod("archived", "team/app:1", {"works"}) == "archive works");
    CHECK(kubectl.output_of_pod("built", "built:1", {"works"}) == "podman works");
    CHECK(kubectl.output_of_pod("pulled", remote, {"works"}) == "registry works");
    CHECK_THROWS_WITH(cluster.provide_images({registry.address() + "/absent:1"}, {}),
                      Catch::Matchers::ContainsSubstring("absent:1"));
    CHECK_THROWS_AS(cluster.provide_images({"peakproof/postgres:17"}, {}), BadInput);
}

}  // namespace peakproof::test
