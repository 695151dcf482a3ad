#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "harness/patch/editors.hpp"
#include "harness/patch/line_diff.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/names.hpp"
#include "manifests/source_files.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

// A `replicas` entry has its name two lines from its count, at most.
constexpr std::size_t lines_that_name_a_value = 3;

/// A file of the overlay, or a patch that its kustomization holds as text.
struct Piece {
    fs::path file;
    Path inside;
    YamlText text;
};

/// kustomize merges lists by name only in Kubernetes' own kinds.
bool merges_by_strategy(const Node& object, Steps path) {
    const bool is_own_kind = !object["apiVersion"].text.contains('.');
    return std::ranges::all_of(path, [&](const Step& step) {
        return std::holds_alternative<std::string>(step) || (is_own_kind && std::holds_alternative<Item>(step));
    });
}

class OverlayEditor {
public:
    explicit OverlayEditor(Workbench& bench)
        : bench_(bench),
          object_(bench.object()),
          recipe_file_(origin_of(object_)),
          recipe_(bench.text_of(recipe_file_)) {
        auto files = files_read_from(recipe_file_).texts;
        for (const auto& [file, edit] : bench.state().files) {
            if (!edit.before) files.push_back(file);
        }
        for (const auto& file : files) read(file);
        if (first_known_.name.empty()) first_known_.name = name_in_base();  // The base may be remote.
        for (const auto* list : {"patches", "patchesStrategicMerge", "patchesJson6902"}) read_inline_patches(list);
        // So that what is added to a block goes where the rest of its change does.
        std::ranges::stable_partition(pieces_, [&](const Piece& piece) { return !patches_the_block(piece); });
    }

    bool edit() {
        if (bench_.path().empty()) return bench_.wanted().to ? add_object() : edit_documents(true) || add_patch();
        if (edit_documents(true) || swap_word()) return true;
        if (is_inside_text(bench_.wanted()) && !is_as_written(bench_.wanted().from.text)) return false;
        return edit_documents(false) || set_replicas() || set_literal() ||
               (merges_by_strategy(object_, bench_.path()) && add_patch()) || add_operation();
    }

private:
    const std::string& kind() const { return object_["kind"].text; }
    // The overlay may have put a prefix or a suffix to it.
    bool may_be_named(const std::string& name) const {
        return !name.empty() && object_["metadata"]["name"].text.contains(name);
    }

    std::string setting(const char* key) const { return written_text(recipe_.documents().at(0), Path{key}); }

    std::string name_in_base() const {
        auto name = object_["metadata"]["name"].text;
        if (name.starts_with(setting("namePrefix"))) name.erase(0, setting("namePrefix").size());
        if (name.ends_with(setting("nameSuffix"))) name.resize(name.size() - setting("nameSuffix").size());
        return name;
    }

    std::pair<bool, std::size_t> nearness(const std::string& name) const {
        return {name == name_in_base(), name.size()};
    }

    // A patch repeats the whole text, and must not bring in what the scenario put there.
    bool is_as_written(const std::string& text) const {
        return std::ranges::all_of(lines_of(text),
                                   [&](std::string_view line) { return all_text_.contains(trim(line)); });
    }

    void read(const fs::path& file) try {
        all_text_ += bench_.text_of(file);
        const bool is_own = is_inside(fs::weakly_canonical(file), fs::weakly_canonical(recipe_file_.parent_path()));
        if (is_own) own_files_.push_back(file);
        YamlText text(bench_.text_of(file));
        auto names = objects_of_kind(text, kind());
        for (const auto& document : text.documents()) {
            const auto* generators = kind() == "ConfigMap" ? written_at(document, Path{"configMapGenerator"}) : nullptr;
            for (const auto& one : generators != nullptr ? std::span(generators->children) : std::span<const Written>())
                names.push_back(
                    {.name = written_text(one, Path{"name"}), .name_space = written_text(one, Path{"namespace"})});
        }
        for (auto& one : names) {
            if (may_be_named(one.name) && nearness(one.name) > nearness(first_known_.name))
                first_known_ = std::move(one);
        }
        if (is_own) pieces_.push_back({file, {}, std::move(text)});
    } catch (const BadInput&) {
        return;  // A generator's file need not be YAML.
    }

    void read_inline_patches(const char* list) {
        for (std::size_t index = 0; written_at(recipe_.documents().at(0), Path{list, index}) != nullptr; ++index) {
            for (const auto& path : {Path{list, index}, Path{list, index, "patch"}}) {
                if (const auto text = written_text(recipe_.documents().at(0), path); text.contains('\n'))
                    pieces_.push_back({recipe_file_, path, YamlText(text)});
            }
        }
    }

    bool patches_the_block(const Piece& piece) const {
        const auto path = bench_.path();
        const auto names_it = [&](const Written& entry) {
            return whole_path(recipe_file_.parent_path() / (entry.text + written_text(entry, Path{"path"}))) ==
                   piece.file;
        };
        const bool is_patch =
            !piece.inside.empty() || std::ranges::any_of(recipe_.documents().at(0).children, [&](const Written& list) {
                return list.key.starts_with("patches") && std::ranges::any_of(list.children, names_it);
            });
        return is_patch && !path.empty() && std::ranges::any_of(piece.text.documents(), [&](const Written& document) {
                   return written_at(document, path.first(path.size() - 1)) != nullptr;
               });
    }

    bool try_piece(const Piece& piece, const std::string& text) {
        return bench_.try_edit(
            wanted_key(bench_),
            {{piece.file, piece.inside.empty() ? text : recipe_.with(0, piece.inside, text_node(text))}});
    }

    bool try_recipe(const Path& path, const Node& value, Texts others = {}) {
        others.emplace_back(recipe_file_, recipe_.with(0, path, value));
        return bench_.try_edit(wanted_key(bench_), others);
    }

    // The overlay's own resources and its patches alike. The later has the last word.
    bool edit_documents(bool has_field) {
        for (const auto& piece : pieces_ | std::views::reverse) {
            for (const auto& place : objects_of_kind(piece.text, kind())) {
                const auto path = joined(place.path, bench_.path());
                if (!may_be_named(place.name) ||
                    has_field != (written_at(piece.text.documents()[place.document], path) != nullptr))
                    continue;
                auto texts = texts_with(piece.text, place.document, path, bench_.wanted());
                if (!bench_.wanted().to && !bench_.path().empty())
                    texts.push_back(piece.text.with(place.document, path, plain_node("null")));
                if (std::ranges::any_of(texts, [&](const std::string& text) { return try_piece(piece, text); }))
                    return true;
            }
        }
        return false;
    }

    // Such as a `replicas` count, a generator's literal or file, or the value of a JSON patch.
    bool swap_word() {
        struct Place {
            int score;
            fs::path file;
            std::size_t at;
            Swap swap;
        };
        const auto words = wanted_words(bench_);
        std::vector<Place> places;
        for (const auto& file : own_files_) {
            const auto text = bench_.text_of(file);
            const auto lines = lines_of(text);
            for (std::size_t index = 0; index < lines.size(); ++index) {
                const auto line = lines[index];
                const auto* near = lines[index - std::min(index, lines_that_name_a_value)].data();
                for (const auto& swap : swaps_between(bench_.wanted().from, bench_.wanted().to)) {
                    for (const auto at : places_of(swap.from, line)) {
                        places.push_back({likeness(words, line) + likeness(words, {near, line.data() + line.size()}),
                                          file, static_cast<std::size_t>(line.data() - text.data()) + at, swap});
                    }
                }
            }
        }
        std::ranges::stable_sort(places, std::greater(), &Place::score);
        return std::ranges::any_of(places | std::views::take(most_guesses), [&](const Place& place) {
            const auto& [score, file, at, swap] = place;
            return bench_.try_edit(wanted_key(bench_),
                                   {{file, bench_.text_of(file).replace(at, swap.from.size(), swap.to)}});
        });
    }

    bool set_replicas() {
        return dotted(bench_.path()) == "spec.replicas" && bench_.wanted().to &&
               try_recipe({"replicas", Item{first_known_.name}, "count"}, bench_.wanted().to);
    }

    bool set_literal() {
        const auto& value = bench_.wanted().to;
        if (kind() != "ConfigMap" || bench_.path().size() != 2 || !value || value.text.contains('\n')) return false;
        const Path generator{"configMapGenerator", Item{first_known_.name}};
        const auto literal = text_node(text_of(bench_.path()[1]) + "=" + value.text);
        if (written_at(recipe_.documents().at(0), generator) != nullptr)
            return try_recipe(joined(generator, Path{"literals", list_end}), literal);
        auto merged = identity();
        put(merged, Path{"behavior"}, text_node("merge"));
        put(merged, Path{"literals", list_end}, literal);
        return try_recipe(generator, merged);
    }

    Node identity() const {
        auto names = nested(Path{"name"}, text_node(first_known_.name));
        if (!first_known_.name_space.empty()) put(names, Path{"namespace"}, text_node(first_known_.name_space));
        return names;
    }

    fs::path new_file(const std::string& name, std::string_view ending) const {
        const auto stem = fmt::format("{}-{}{}", name, manifest::lower(kind()), ending);
        auto file = recipe_file_.parent_path() / (stem + ".yaml");
        for (int copy = 2; bench_.has(file); ++copy) file.replace_filename(fmt::format("{}-{}.yaml", stem, copy));
        return file;
    }

    bool add_patch() {
        Node patch;
        for (const auto* key : {"apiVersion", "kind"}) put(patch, Path{key}, object_[key]);
        put(patch, Path{"metadata"}, identity());
        const auto path = bench_.path();
        if (bench_.wanted().to) {
            put(patch, path, bench_.wanted().to);
        } else if (path.empty() || std::holds_alternative<Item>(path.back())) {
            put(patch, joined(path, Path{"$patch"}), text_node("delete"));
        } else {
            put(patch, path, plain_node("null"));
        }
        const auto file = new_file(first_known_.name, "-patch");
        return try_recipe({"patches", list_end, "path"}, text_node(file.filename()), {{file, recipe_.sibling(patch)}});
    }

    Node operation() const {
        const auto path = bench_.path();
        std::string pointer;
        std::size_t depth = 0;
        bool is_there = true;
        for (; depth < path.size() && is_there; ++depth) {
            const auto& parent = node_at(object_, path.first(depth));
            const auto& child = node_at(object_, path.first(depth + 1));
            is_there = static_cast<bool>(child);
            auto step = boost::replace_all_copy(boost::replace_all_copy(text_of(path[depth]), "~", "~0"), "/", "~1");
            if (parent.kind == Node::Kind::sequence)
                step = is_there ? std::to_string(&child - parent.children.data()) : "-";
            pointer += "/" + step;
        }
        const auto& to = bench_.wanted().to;
        const auto* verb = is_there ? "replace" : "add";
        auto made = yaml::from_json({{"op", to ? verb : "remove"}, {"path", pointer}}, {});
        put(made, Path{"value"}, to ? nested(path.subspan(depth), to) : to);
        return made;
    }

    bool add_operation() {
        for (const auto& piece : pieces_ | std::views::reverse) {
            const auto& documents = piece.text.documents();
            if (documents.size() == 1 && written_at(documents[0], Path{std::size_t{0}, "op"}) != nullptr &&
                try_piece(piece, piece.text.with(0, Path{list_end}, operation())))
                return true;
        }
        const auto file = new_file(first_known_.name, "-patch");
        const json::object target{{"kind", kind()}, {"name", first_known_.name}};
        return try_recipe({"patches", list_end},
                          yaml::from_json({{"path", file.filename().string()}, {"target", target}}, {}),
                          {{file, recipe_.sibling(nested(Path{list_end}, operation()))}});
    }

    bool add_object() {
        auto object = object_;
        const auto name = name_in_base();
        put(object, keys_of("metadata.name"), text_node(name));
        if (!setting("namespace").empty()) put(object, keys_of("metadata.namespace"), {});
        const auto file = new_file(name, "");
        return try_recipe({"resources", list_end}, text_node(file.filename()), {{file, recipe_.sibling(object)}});
    }

    Workbench& bench_;
    Node object_;
    fs::path recipe_file_;
    YamlText recipe_;
    std::vector<fs::path> own_files_;  ///< A base outside the overlay's folder may be shared, and is left alone.
    std::vector<Piece> pieces_;
    std::string all_text_;
    WrittenObject first_known_;  ///< The name by which a patch finds the object.
};

}  // namespace

bool edit_overlay(Workbench& bench) {
    return OverlayEditor(bench).edit();
}

}  // namespace peakproof::patch
