#include "support/included_files.hpp"

#include "support/error.hpp"

namespace peakproof {

void include_files(yaml::Node& node, const fs::path& folder, Findings& findings, std::size_t limit) {
    using Kind = yaml::Node::Kind;
    if (node.children.size() != 1 || node["file"].kind != Kind::scalar) {
        for (auto& child : node.children) include_files(child, folder, findings, limit);
        return;
    }
    try {
        auto text = read_file(folder / node["file"].text, limit);
        node = {.kind = Kind::scalar, .key = node.key, .text = std::move(text), .quoted = true, .where = node.where};
    } catch (const BadInput& error) {
        findings.add(node.where, error.what());
    }
}

}  // namespace peakproof
