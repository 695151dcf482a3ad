#include <algorithm>

#include "harness/patch/editors.hpp"
#include "manifests/names.hpp"

namespace peakproof::patch {
namespace {

void find_objects(const Written& node, const std::string& kind, WrittenObject place, std::vector<WrittenObject>& found,
                  const std::string& kind_of_items = {}) {
    const auto own = written_text(node, Path{"kind"});
    if ((own.empty() ? kind_of_items : own) == kind) {
        place.name = written_text(node, keys_of("metadata.name"));
        place.name_space = written_text(node, keys_of("metadata.namespace"));
        return found.push_back(std::move(place));
    }
    const auto* items = own.ends_with("List") ? written_at(node, Path{"items"}) : &node;
    if (items == nullptr || items->form != Written::Form::sequence) return;
    if (items != &node) place.path.emplace_back("items");
    for (std::size_t index = 0; index < items->children.size(); ++index) {
        find_objects(items->children[index], kind, {place.document, joined(place.path, Path{index})}, found,
                     own.substr(0, own.rfind("List")));
    }
}

bool add_to_file(Workbench& bench, const fs::path& file, const YamlText& text) {
    const auto object = bench.wanted().to;
    const auto& kind = object["kind"].text;
    if (text.documents().empty() || !text.documents().front().is_flow)
        return bench.try_edit(kind, {{file, text.with_document(object)}});
    const auto& list = text.documents().front();
    if (list.form == Written::Form::sequence)
        return bench.try_edit(kind, {{file, text.with(0, Path{list_end}, object)}});
    if (written_text(list, Path{"kind"}) == "List")
        return bench.try_edit(kind, {{file, text.with(0, Path{"items", list_end}, object)}});
    auto beside = file;
    beside.replace_filename(object["metadata"]["name"].text + "-" + manifest::lower(kind) + file.extension().string());
    return !bench.has(beside) && bench.try_edit(kind, {{beside, text.sibling(object)}});
}

// The default that an object's own annotation gives to a param.
bool edit_declared_param(Workbench& bench, const fs::path& file, const YamlText& text, const WrittenObject& place) {
    const auto path = joined(place.path, Path{"metadata", "annotations", "peakproof.dev/params"});
    if (written_at(text.documents()[place.document], path) == nullptr || !bench.wanted().to) return false;
    return bench.wanted().from.kind == yaml::Node::Kind::scalar &&
           edit_at(bench, file, place.document, path, wanted_key(bench));
}

bool holds_placeholder(const Written& node) {
    return node.text.contains("${") || node.text.contains("{{") || node.text.starts_with("$$") ||
           std::ranges::any_of(node.children, holds_placeholder);
}

}  // namespace

std::vector<WrittenObject> objects_of_kind(const YamlText& text, const std::string& kind) {
    std::vector<WrittenObject> found;
    for (std::size_t index = 0; index < text.documents().size(); ++index)
        find_objects(text.documents()[index], kind, {index}, found);
    return found;
}

std::vector<std::string> texts_with(const YamlText& text, std::size_t document, Steps path, const Difference& wanted) {
    const auto trail =
        text.documents().empty() ? std::vector<const Written*>() : follow(text.documents().at(document), path);
    const auto* old = trail.size() > path.size() ? trail.back() : nullptr;
    std::vector<std::string> texts;
    if (old != nullptr && old->form == Written::Form::scalar) {
        const auto bytes = std::string_view(text.text()).substr(old->begin, old->end - old->begin);
        for (const auto& [from, to] : swaps_between(wanted.from, wanted.to)) {
            for (const auto at : places_of(from, bytes) | std::views::take(most_guesses))
                texts.push_back(std::string(text.text()).replace(old->begin + at, from.size(), to));
        }
        if (wanted.to && wanted.from && old->text != wanted.from.text) return texts;
    }
    const bool overwrites = !trail.empty() && (old != nullptr || trail.back()->children.empty());
    if (!wanted.to || !overwrites || !holds_placeholder(*trail.back()))
        texts.push_back(text.with(document, path, wanted.to));
    return texts;
}

bool edit_at(Workbench& bench, const fs::path& file, std::size_t document, Steps path, const std::string& key) {
    return std::ranges::any_of(texts_with(YamlText(bench.text_of(file)), document, path, bench.wanted()),
                               [&](const std::string& text) { return bench.try_edit(key, {{file, text}}); });
}

std::string wanted_key(const Workbench& bench) {
    auto path = bench.path();
    if (path.empty()) return bench.object()["kind"].text;
    if (path.size() > 1 && path.back() == Step("value") && std::holds_alternative<Item>(path[path.size() - 2]))
        path = path.first(path.size() - 1);
    if (std::holds_alternative<Item>(path.back())) return text_of(path.back());
    const auto is_preamble = [](const Step& step) {
        return std::holds_alternative<Item>(step) ||
               manifest::one_of(text_of(step),
                                {"spec", "template", "jobTemplate", "containers", "initContainers", "data"});
    };
    while (path.size() > 1 && is_preamble(path.front())) path = path.subspan(1);
    return dotted(path);
}

std::vector<std::string> wanted_words(const Workbench& bench) {
    const auto& [path, from, to] = bench.wanted();
    // In a URL or a mounted file, the name stands before the value.
    const auto differs_at = static_cast<std::size_t>(std::ranges::mismatch(from.text, to.text).in1 - from.text.begin());
    const auto before = from.text.substr(0, differs_at);
    return words_in(wanted_key(bench) + " " + before.substr(before.find_last_of("\n?&;") + 1) + " " +
                    bench.object()["metadata"]["name"].text);
}

bool edit_plain_file(Workbench& bench) {
    const auto object = bench.object();
    const auto file = origin_of(object);
    const YamlText text(bench.text_of(file));
    if (bench.path().empty() && bench.wanted().to) return add_to_file(bench, file, text);
    return std::ranges::any_of(objects_of_kind(text, object["kind"].text), [&](const WrittenObject& place) {
        if (place.name != object["metadata"]["name"].text && !place.name.empty() && !place.name.contains('$'))
            return false;
        if (bench.path().empty()) {
            const auto without = text.with(place.document, place.path, {});
            return bench.try_edit(wanted_key(bench), with_scenario_forgetting(bench, {{file, without}}));
        }
        return edit_at(bench, file, place.document, joined(place.path, bench.path()), wanted_key(bench)) ||
               edit_declared_param(bench, file, text, place);
    });
}

}  // namespace peakproof::patch
