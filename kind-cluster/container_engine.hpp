#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace peakproof::lab {

/// The user's Docker or Podman, through its command line, so that its own settings and logins apply.
class ContainerEngine {
public:
    /// The first that answers, or the one that KIND_EXPERIMENTAL_PROVIDER names.
    static std::optional<ContainerEngine> find();

    const std::string& name() const { return name_; }

    /// The full name under which it holds the image, if it does.
    std::optional<std::string> held_name(const std::string& image) const;
    void pull(const std::string& image) const;
    void save(const std::string& image, const fs::path& archive) const;

    /// Runs a program in a container, and returns its output. Throws if it fails.
    std::string exec(const std::string& container, const std::vector<std::string>& command,
                     const std::string& input = {}) const;

private:
    explicit ContainerEngine(std::string name) : name_(std::move(name)) {}

    std::string name_;
};

}  // namespace peakproof::lab
