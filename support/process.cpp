#include "support/process.hpp"

#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include "support/descriptor.hpp"
#include "support/text.hpp"
#include "support/waiting.hpp"

namespace peakproof {
namespace {

namespace process = boost::process::v2;

// Unlike a pipe it never fills, and a daemon that inherits it cannot hold up the reader.
class MemoryFile {
public:
    explicit MemoryFile(std::string_view content = {})
        : file_(checked(::memfd_create("stdio", MFD_CLOEXEC), "memfd_create")) {
        file_.write_all(content, "cannot pass input");
        ::lseek(file_.get(), 0, SEEK_SET);
    }

    int descriptor() const { return file_.get(); }
    std::string content() const { return read_file(fmt::format("/proc/self/fd/{}", file_.get())); }

private:
    Descriptor file_;
};

std::vector<std::string> environment_with(std::map<std::string, std::string> variables) {
    for (const auto& variable : process::environment::current())
        variables.emplace(variable.key().string(), variable.value().string());
    std::vector<std::string> assignments;
    assignments.reserve(variables.size());
    for (const auto& [name, value] : variables) assignments.push_back(fmt::format("{}={}", name, value));
    return assignments;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
    std::vector<std::string> folders{""};
    if (!name.contains('/')) {
        folders = split(environment_value("PATH").value_or(""), ':');
        std::erase(folders, "");
        folders.insert(folders.begin(), own_executable().parent_path());
    }
    for (const auto& folder : folders) {
        auto candidate = fs::path(folder) / name;
        if (::access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) return candidate;
    }
    return std::nullopt;
}

ProgramResult run_program(const Program& program) {
    const auto& name = program.arguments.at(0);
    const auto path = find_program(name);
    if (!path) throw std::runtime_error(fmt::format("'{}' is needed, but is not installed or not on PATH", name));

    const MemoryFile input(program.input);
    const MemoryFile output;
    const MemoryFile errors;
    boost::asio::io_context context;
    process::process child(context, path->string(), std::vector(program.arguments.begin() + 1, program.arguments.end()),
                           process::process_stdio{input.descriptor(), output.descriptor(), errors.descriptor()},
                           process::process_environment(environment_with(program.environment)));
    // A program started after an interrupt is part of the clean-up, and must finish.
    const auto stop = interruption().stop_requested() ? std::stop_token() : interruption();
    if (!wait_for([&] { return !child.running(); }, program.timeout, stop, 5ms)) {
        throw std::runtime_error(fmt::format("'{}' did not finish within {}", name, format_duration(program.timeout)));
    }
    return {child.exit_code(), output.content(), errors.content()};
}

std::string output_of(const Program& program) {
    auto result = run_program(program);
    if (result.exit_code == 0) return std::move(result.output);
    throw std::runtime_error(fmt::format("`{}` exited with {}:\n{}", fmt::join(program.arguments, " "),
                                         result.exit_code,
                                         trim(result.errors.empty() ? result.output : result.errors)));
}

}  // namespace peakproof
