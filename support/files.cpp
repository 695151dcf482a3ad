#include "support/files.hpp"

#include <array>
#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

fs::path xdg_directory(const std::string& variable, std::string_view under_home) {
    const fs::path base = environment_value(variable).value_or("");
    return (base.is_absolute() ? base : fs::path(environment_value("HOME").value_or("/")) / under_home) / "peakproof";
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit) {
    const auto unreadable = [&] { return BadInput(fmt::format("{}: {}", path.string(), std::strerror(errno))); };
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) throw unreadable();
    std::string content;
    std::array<char, 65536> block;
    while (const auto size = ::read(file.get(), block.data(), block.size())) {
        if (size < 0) throw unreadable();
        content.append(block.data(), static_cast<std::size_t>(size));
        if (content.size() > limit) {
            throw BadInput(fmt::format("{}: larger than the limit of {} MiB", path.string(), limit >> 20));
        }
    }
    return content;
}

void write_file(const fs::path& path, std::string_view content, Access access) {
    const fs::path draft = path.string() + ".draft-" + random_hex(8);
    const std::string action = "cannot write " + path.string();
    const mode_t mode = access == Access::shared ? 0644 : 0600;
    const Descriptor file(checked(::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), action));
    try {
        file.write_all(content, action);
        fs::rename(draft, path);
    } catch (...) {
        ::unlink(draft.c_str());
        throw;
    }
}

fs::path cache_directory() {
    return xdg_directory("XDG_CACHE_HOME", ".cache");
}
fs::path state_directory() {
    return xdg_directory("XDG_STATE_HOME", ".local/state");
}
fs::path pinned_environment() {
    return cache_directory() / "env";
}

fs::path own_executable() {
    return fs::read_symlink("/proc/self/exe");
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) : path_(parent / ("peakproof-" + random_hex(12))) {
    fs::create_directories(path_);
    fs::permissions(path_, fs::perms::owner_all);
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

}  // namespace peakproof
