// The editor of YAML and JSON texts.

#include "harness/patch/yaml_text.hpp"
#include "support/error.hpp"
#include "tests/fuzz/tools.hpp"

namespace peakproof::fuzz {

// An edit to an odd text may go wrong, as each is read again before it is kept. It may not crash.
void yaml_edits(std::string_view input) {
    constexpr std::size_t most_places = 40;
    const patch::YamlText text{std::string(input)};
    const auto document = first_document(input);
    if (text.documents().empty()) throw BadInput("no document");
    std::vector<patch::Path> paths;
    patch::visit_nodes(document, [&](const patch::Path& path, const yaml::Node&) { paths.push_back(path); });
    const auto block = patch::nested(patch::Path{"key", patch::list_end}, patch::text_node("two\nlines\n"));
    for (const auto& path : paths | std::views::stride(1 + (paths.size() / most_places))) {
        for (const auto& value : {yaml::Node(), patch::plain_node("5"), block}) {
            text.with(0, path, value);
            text.with(0, patch::joined(path, patch::Path{"added"}), value);
            text.with(0, patch::joined(path, patch::Path{patch::list_end}), value);
        }
    }
    require(text.with_document(block).starts_with(input), "a new document leaves the others as they are");
}

}  // namespace peakproof::fuzz
