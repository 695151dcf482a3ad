#include "kind-cluster/images/image.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "kind-cluster/images/digest.hpp"
#include "kind-cluster/images/tar_writer.hpp"
#include "support/text.hpp"

namespace peakproof::lab {
namespace {

std::string digest_of(std::string_view blob) {
    return "sha256:" + sha256(blob);
}

std::string blob_path(const std::string& digest) {
    return "blobs/sha256/" + digest.substr(digest.find(':') + 1);
}

json::object descriptor(std::string_view type, const std::string& digest, std::size_t size) {
    return {{"mediaType", fmt::format("application/vnd.oci.image.{}", type)}, {"digest", digest}, {"size", size}};
}

std::string configuration(const Image& image) {
    auto environment = image.environment;
    environment.emplace_back("PATH=/usr/local/bin:/usr/bin:/bin");
    environment.push_back(fmt::format("LD_LIBRARY_PATH={}", library_folder));
    json::array digests;
    for (const auto& layer : image.layers) digests.emplace_back(layer.digest);
    return json::serialize(json::object{{"architecture", architecture()},
                                        {"os", "linux"},
                                        {"config",
                                         {{"Entrypoint", to_json(image.entrypoint)},
                                          {"Cmd", to_json(image.command)},
                                          {"Env", to_json(environment)},
                                          {"User", image.user},
                                          {"StopSignal", image.stop_signal}}},
                                        {"rootfs", {{"type", "layers"}, {"diff_ids", digests}}}});
}

std::string manifest(const Image& image) {
    const auto config = configuration(image);
    json::array layers;
    for (const auto& layer : image.layers) {
        layers.push_back(descriptor("layer.v1.tar", layer.digest, fs::file_size(layer.file)));
    }
    return json::serialize(json::object{{"schemaVersion", 2},
                                        {"mediaType", "application/vnd.oci.image.manifest.v1+json"},
                                        {"config", descriptor("config.v1+json", digest_of(config), config.size())},
                                        {"layers", layers}});
}

std::string oci_index(const Image& image) {
    auto entry = descriptor("manifest.v1+json", manifest_digest(image), manifest(image).size());
    entry["annotations"] = json::object{{"io.containerd.image.name", full_image_name(image.name)}};
    return json::serialize(json::object{{"schemaVersion", 2}, {"manifests", json::array{entry}}});
}

// Docker before version 25 reads only this.
std::string docker_index(const Image& image) {
    json::array layers;
    for (const auto& layer : image.layers) layers.emplace_back(blob_path(layer.digest));
    return json::serialize(json::array{json::object{{"Config", blob_path(digest_of(configuration(image)))},
                                                    {"RepoTags", json::array{full_image_name(image.name)}},
                                                    {"Layers", layers}}});
}

}  // namespace

std::string architecture() {
    utsname system{};
    ::uname(&system);
    const std::string machine = system.machine;
    if (machine == "x86_64") return "amd64";
    return machine == "aarch64" ? "arm64" : machine;
}

std::string full_image_name(const std::string& name) {
    const auto slash = name.find('/');
    const auto first = slash == std::string::npos ? "" : name.substr(0, slash);
    const bool has_registry = first.contains('.') || first.contains(':') || first == "localhost";
    const auto registry = has_registry ? first : "docker.io";
    auto path = has_registry ? name.substr(slash + 1) : name;
    if (registry == "docker.io" && !path.contains('/')) path = "library/" + path;
    // Beside a digest, a tag is only a comment.
    if (const auto at = path.find('@'); at != std::string::npos) {
        path = path.substr(0, std::min(at, path.find(':'))) + path.substr(at);
    }
    return fmt::format("{}/{}{}", registry, path, path.contains(':') ? "" : ":latest");
}

std::optional<std::string> name_among(const std::set<std::string>& names, const std::string& image) {
    auto full = full_image_name(image);
    if (names.contains(full)) return full;
    const bool names_no_registry = full.starts_with("docker.io/") && !image.starts_with("docker.io/");
    const auto local = full_image_name("localhost/" + image);
    return names_no_registry && names.contains(local) ? std::optional(local) : std::nullopt;
}

bool is_image_name(const std::string& name) {
    const auto full = full_image_name(name);
    const auto slash = full.find('/');
    const auto colon = full.rfind(':');
    const auto is_word = [](std::string_view word, std::string_view more) {
        const auto plain = [](char letter) {
            return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9');
        };
        return !word.empty() &&
               std::ranges::all_of(word, [&](char letter) { return plain(letter) || more.contains(letter); });
    };
    const auto parts = split(full.substr(slash + 1, colon - slash - 1), '/');
    return is_word(full.substr(0, slash), ".-:") && !parts.empty() &&
           std::ranges::all_of(parts, [&](const auto& part) { return is_word(part, "._-"); }) &&
           is_word(full.substr(colon + 1), "._-ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

std::string manifest_digest(const Image& image) {
    return digest_of(manifest(image));
}

void write_archive(const Image& image, const fs::path& file, const std::set<std::string>& received) {
    TarWriter tar(file);
    tar.add_text("oci-layout", R"({"imageLayoutVersion":"1.0.0"})");
    tar.add_text("index.json", oci_index(image));
    tar.add_text("manifest.json", docker_index(image));
    for (const auto& blob : {manifest(image), configuration(image)}) tar.add_text(blob_path(digest_of(blob)), blob);
    for (const auto& layer : image.layers) {
        if (!received.contains(layer.digest)) tar.add_file(blob_path(layer.digest), layer.file);
    }
    tar.finish();
}

}  // namespace peakproof::lab
