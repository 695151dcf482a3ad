#include <algorithm>
#include <map>
#include <ranges>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <fmt/format.h>

#include "support/files.hpp"
#include "support/text.hpp"

using namespace peakproof;

namespace {

using Words = std::vector<std::string>;

/// The arguments of each CMake command in a file that begins with `opening`.
Words arguments_of(const fs::path& file, const std::string& opening) {
    const auto text = read_file(file);
    Words words;
    for (auto at = text.find(opening); at != std::string::npos; at = text.find(opening, at + 1)) {
        const auto first = at + opening.size();
        std::istringstream arguments(text.substr(first, text.find(')', first) - first));
        for (std::string word; arguments >> word;) words.push_back(word);
    }
    return words;
}

/// The folders of a source tree, in the order that its CMakeLists.txt gives.
class Layers {
public:
    explicit Layers(const fs::path& root)
        : root_(root), folders_(arguments_of(root / "CMakeLists.txt", "foreach(folder")) {}

    std::size_t count() const { return folders_.size(); }

    /// Each link and #include that reaches a later folder, or the tests.
    Words breaches() const {
        Words found;
        std::map<std::string, std::size_t> libraries;
        for (const auto& folder : folders_)
            libraries[arguments_of(root_ / folder / "CMakeLists.txt", "peakproof_library(").at(0)] =
                rank_of(folder + "/");
        for (const auto& folder : folders_) {
            for (const auto* command : {"peakproof_library(", "target_link_libraries("}) {
                for (const auto& link : arguments_of(root_ / folder / "CMakeLists.txt", command)) {
                    if (libraries.contains(link) && libraries.at(link) > rank_of(folder + "/"))
                        found.push_back(fmt::format("{} links {}", folder, link));
                }
            }
            for (const auto& entry : fs::recursive_directory_iterator(root_ / folder))
                add_includes(entry.path().lexically_relative(root_), found);
        }
        return found;
    }

private:
    /// The first match is the innermost, since a folder inside another comes before it.
    std::size_t rank_of(const std::string& path) const {
        const auto holds = [&](const std::string& folder) { return path.starts_with(folder + "/"); };
        return static_cast<std::size_t>(std::ranges::find_if(folders_, holds) - folders_.begin());
    }

    void add_includes(const std::string& file, Words& found) const {
        if (!file.ends_with(".cpp") && !file.ends_with(".hpp")) return;
        for (const auto& line : split(read_file(root_ / file), '\n')) {
            if (!line.starts_with("#include \"")) continue;
            // One with no folder is made by the build.
            const auto header = split(line, '"').at(1);
            if (header.contains('/') && rank_of(header) > rank_of(file))
                found.push_back(fmt::format("{} includes {}", file, header));
        }
    }

    fs::path root_;
    Words folders_;
};

}  // namespace

TEST_CASE("each folder includes and links only those before it") {
    const Layers layers(PEAKPROOF_SOURCE_DIR);
    CHECK(layers.count() > 10);
    for (const auto& breach : layers.breaches()) FAIL_CHECK(breach);
}

TEST_CASE("a link or an include that points the other way is found") {
    const TemporaryDirectory root;
    for (const auto* folder : {"low", "high"}) fs::create_directory(root.path() / folder);
    write_file(root.path() / "CMakeLists.txt", "foreach(folder\n  low\n  high)");
    write_file(root.path() / "high/CMakeLists.txt", "peakproof_library(top LINKS base)");
    write_file(root.path() / "high/a.hpp", "#include \"low/b.hpp\"\n#include \"tests/c.hpp\"\n");
    write_file(root.path() / "low/CMakeLists.txt", "peakproof_library(base LINKS\n  top)");
    write_file(root.path() / "low/b.hpp", "#include \"high/a.hpp\"\n");
    CHECK(Layers(root.path()).breaches() ==
          Words{"low links top", "low/b.hpp includes high/a.hpp", "high/a.hpp includes tests/c.hpp"});
}
