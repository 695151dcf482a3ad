#include "tests/fuzz/tools.hpp"

#include <algorithm>
#include <fstream>

#include <glob.h>

#include "support/error.hpp"

namespace peakproof::fuzz {

void require(bool holds, const char* claim) {
    if (!holds) throw std::logic_error(std::string("untrue: ") + claim);
}

bool is_accepted(const std::function<void()>& parse) try {
    parse();
    return true;
} catch (const BadInput&) {
    return false;
}

void any_accepts(std::initializer_list<std::function<void()>> parsers) {
    if (std::ranges::count_if(parsers, is_accepted) == 0) throw BadInput("each parser refused it");
}

void from_server(const std::function<void()>& parse) try { parse(); } catch (const std::runtime_error& error) {
    if (typeid(error) == typeid(std::runtime_error)) throw BadInput(error.what());
    throw;
}

std::vector<fs::path> files_matching(const std::string& pattern) {
    glob_t found{};
    ::glob((PEAKPROOF_SOURCE_DIR "/" + pattern).c_str(), 0, nullptr, &found);
    std::vector<fs::path> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    return files;
}

fs::path scratch_file(const std::string& name, std::string_view content) {
    static const TemporaryDirectory folder;
    std::ofstream(folder.path() / name) << content;
    return folder.path() / name;
}

yaml::Node first_document(std::string_view text) {
    auto documents = yaml::parse(text, "input");
    if (documents.empty()) throw BadInput("no document");
    return std::move(documents.front());
}

void redirect_paths(yaml::Node& node, const std::vector<std::string_view>& keys, const fs::path& file) {
    if (std::ranges::contains(keys, node.key)) node.text = file;
    for (auto& child : node.children) redirect_paths(child, keys, file);
}

}  // namespace peakproof::fuzz
