#pragma once

#include <optional>
#include <string>

#include "support/files.hpp"

namespace peakproof::lab {

/// The user's Docker or Podman, through its command line, so that its own settings and logins apply.
class ContainerEngine {
public:
    /// The first that answers, or the one that KIND_EXPERIMENTAL_PROVIDER names.
    static std::optional<ContainerEngine> find();

    const std::string& name() const { return name_; }

    bool has(const std::string& image) const;
    void pull(const std::string& image) const;
    void save(const std::string& image, const fs::path& archive) const;

private:
    explicit ContainerEngine(std::string name) : name_(std::move(name)) {}

    std::string name_;
};

}  // namespace peakproof::lab
