#pragma once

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

/// Whether an archive can give an image this name: a repository in lower case, and perhaps a tag.
bool is_image_name(const std::string& name);

/// Changes with anything in the image but its name.
std::string manifest_digest(const Image& image);

/// An archive for containerd, Docker and kind. It leaves out the layers whose digests the receiver has.
void write_archive(const Image& image, const fs::path& file, const std::set<std::string>& received = {});

}  // namespace peakproof::lab
