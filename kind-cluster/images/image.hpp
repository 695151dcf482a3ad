#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kind-cluster/images/layer.hpp"
#include "support/json.hpp"

namespace peakproof::lab {

struct Image {
    std::string name;
    std::vector<StoredLayer> layers;
    std::vector<std::string> entrypoint;
    std::vector<std::string> command;
    std::vector<std::string> environment;  ///< Beyond PATH and LD_LIBRARY_PATH.
    std::string user;
    std::string stop_signal;
};

/// This machine's, by the name that Go and images use.
std::string architecture();

/// As container runtimes store it: "redis" is "docker.io/library/redis:latest".
std::string full_image_name(const std::string& name);

/// Which of these full names is the image's. Podman calls one that was built as "api:1" "localhost/api:1".
std::optional<std::string> name_among(const std::set<std::string>& names, const std::string& image);

/// Whether an archive can give an image this name: a repository in lower case, and perhaps a tag.
bool is_image_name(const std::string& name);

/// Changes with anything in the image but its name.
std::string manifest_digest(const Image& image);

/// An archive for containerd, Docker and kind. It leaves out the layers whose digests the receiver has.
void write_archive(const Image& image, const fs::path& file, const std::set<std::string>& received = {});

}  // namespace peakproof::lab
