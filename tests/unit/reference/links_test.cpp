#include <map>
#include <set>

#include <catch2/catch_test_macros.hpp>

#include "support/files.hpp"
#include "support/text.hpp"

using namespace peakproof;

namespace {

/// As GitHub makes them from headings.
std::set<std::string> anchors_in(const fs::path& page) {
    std::set<std::string> anchors;
    for (const auto& line : split(read_file(page), '\n')) {
        if (!line.starts_with('#') || !line.contains("# ")) continue;
        std::string anchor;
        for (const char letter : line.substr(line.find("# ") + 2)) {
            const auto byte = static_cast<unsigned char>(letter);
            if (std::isalnum(byte) != 0 || letter == '_' || letter == '-')
                anchor += static_cast<char>(std::tolower(byte));
            if (letter == ' ') anchor += '-';
        }
        anchors.insert(anchor);
    }
    return anchors;
}

}  // namespace

TEST_CASE("every link in the manual leads somewhere") {
    const fs::path root = PEAKPROOF_SOURCE_DIR;
    std::vector pages{root / "README.md", root / "CHANGELOG.md"};
    for (const auto& file : fs::recursive_directory_iterator(root / "docs")) {
        if (file.path().extension() == ".md") pages.push_back(file.path());
    }
    std::map<fs::path, std::set<std::string>> anchors;
    for (const auto& page : pages) anchors[page] = anchors_in(page);
    for (const auto& page : pages) {
        const auto text = read_file(page);
        for (auto at = text.find("]("); at != std::string::npos; at = text.find("](", at + 1)) {
            const auto link = text.substr(at + 2, text.find(')', at) - at - 2);
            if (link.contains("://") || link.contains(' ')) continue;
            INFO(page.string() << " links to " << link);
            const auto hash = link.find('#');
            const auto target = hash == 0 ? page : (page.parent_path() / link.substr(0, hash)).lexically_normal();
            CHECK(fs::exists(target));
            if (hash != std::string::npos) CHECK(anchors[target].contains(link.substr(hash + 1)));
        }
    }
}
