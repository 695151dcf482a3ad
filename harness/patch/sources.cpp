#include "harness/patch/sources.hpp"

#include <algorithm>

#include "harness/patch/yaml_text.hpp"
#include "harness/scenario/scenario_facts.hpp"
#include "manifests/environment.hpp"
#include "manifests/hooks.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/names.hpp"
#include "manifests/patching.hpp"
#include "manifests/source_files.hpp"
#include "model/scenario/throwaway.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

constexpr std::size_t name_hash_length = 10;   // kustomize's.
constexpr std::size_t shortest_checksum = 32;  // MD5, in hexadecimal.

Deployable with_paths(Deployable source, const std::function<fs::path(const fs::path&)>& turned) {
    source.path = turned(source.path);
    for (auto& file : source.chart.values) file = turned(file);
    return source;
}

std::vector<fs::path> files_of(const std::vector<Deployable>& deploy) {
    std::vector<fs::path> files;
    for (const auto& source : deploy) {
        files.append_range(files_read_from(source.path).texts);
        files.append_range(source.chart.values);
    }
    for (auto& file : files) file = whole_path(file);
    return files;
}

std::string without_name_hash(const Node& object) {
    const auto& name = object["metadata"]["name"].text;
    const auto dash = name.rfind('-');
    const bool has_hash = is_rendered(object) &&
                          manifest::lower(origin_of(object).stem().string()) == "kustomization" &&
                          manifest::one_of(object["kind"].text, {"ConfigMap", "Secret"}) && dash != std::string::npos &&
                          name.size() - dash - 1 == name_hash_length &&
                          name.find_first_not_of("2456789bcdfghkmt", dash + 1) == std::string::npos;
    return has_hash ? name.substr(0, dash) : name;
}

bool follows_from_others(const Node& annotation) {
    return annotation.key == "peakproof.dev/params" ||
           (annotation.text.size() >= shortest_checksum &&
            annotation.text.find_first_not_of("0123456789abcdef") == std::string::npos);
}

void drop_derived(Node& node, const std::map<std::string, std::string>& names) {
    if (const auto renamed = names.find(node.text); renamed != names.end()) node.text = renamed->second;
    if (node.key == "annotations") std::erase_if(node.children, follows_from_others);
    for (auto& child : node.children) drop_derived(child, names);
}

std::vector<std::string> stated_namespaces(const std::vector<Node>& objects, const std::string& own) {
    std::set<std::string> stated;
    for (const auto& object : objects) stated.insert(object["metadata"]["namespace"].text);
    stated.erase("");
    if (own.empty() && stated.size() == 1) return {};  // Those that state none are bound for it too.
    stated.erase(own);
    return {std::from_range, stated};
}

// A run's own list also has all that it withholds for being unusual, such as a label's key.
void note_secrets(const std::vector<Node>& objects, Secrets& secrets) {
    for (const auto& object : objects) {
        if (object["kind"].text != "Secret") continue;
        for (const auto& entry : manifest::stored_settings({manifest::Field(object), "Secret"})) {
            if (entry.value && !entry.value->contains(throwaway_password))
                secrets.add_setting(entry.name, *entry.value);
        }
    }
}

std::vector<Node> read_tolerantly(const std::vector<Deployable>& manifests, const std::string& name_space) {
    std::vector<Node> objects;
    for (const auto& source : manifests) {
        objects.append_range(read_manifests(
            source.path, {.tolerate_templates = true, .chart = source.chart, .target = {.name_space = name_space}}));
    }
    drop_uninstalled(objects);
    return objects;
}

}  // namespace

fs::path origin_of(const Node& object) {
    const auto file = object.where.file ? *object.where.file : "";
    return file.substr(0, file.size() - (is_rendered(object) ? rendered_suffix.size() : 0));
}

bool is_rendered(const Node& object) {
    return object.where.file && object.where.file->ends_with(rendered_suffix);
}

bool is_throwaway(const Node& object) {
    return origin_of(object) == "throwaway";
}

std::optional<fs::path> Sources::linked_with(const fs::path& file) const {
    for (const auto& other : files_of(scenario.deploy)) {
        if (other != file && fs::weakly_canonical(other) == fs::weakly_canonical(file)) return other;
    }
    return {};
}

void Sources::copy_to(Mirror& mirror) const {
    for (const auto& source : scenario.deploy) mirror.enter(fs::path(source.path).parent_path());
    for (const auto& file : files_of(scenario.deploy)) mirror.put(file, read_file(file));
    if (!scenario_file.empty()) put(mirror, scenario_file, read_file(scenario_file));
}

void Sources::put(Mirror& mirror, const fs::path& file, std::string text) const {
    if (text.empty() && fs::exists(file) && !fs::is_empty(file)) return mirror.remove(file);
    for (const auto& absolute : absolute_paths) {
        if (file != scenario_file) break;
        const YamlText written(text);
        if (written_at(written.documents().at(0), absolute.path) != nullptr)
            text = written.with(0, absolute.path, text_node(mirror.of(whole_path(absolute.from.text))));
    }
    mirror.put(file, text);
}

Node Sources::objects(const Mirror& mirror, const Overrides& with) const {
    Node all{.kind = Node::Kind::map, .children = read(mirror, with)};
    std::map<std::string, std::string> names;
    for (const auto& object : all.children) {
        if (const auto& name = object["metadata"]["name"].text; without_name_hash(object) != name)
            names[name] = without_name_hash(object);
    }
    std::set<std::string> keys;
    for (auto& object : all.children) {
        if (object.key == scenario_key) continue;
        drop_derived(object, names);
        if (object.where.file && !is_throwaway(object))
            object.where.file = std::make_shared<const std::string>(mirror.original(*object.where.file));
        // A hook may share its name with an object of the release.
        for (object.key = patch_target(scenario, object); !keys.insert(object.key).second;) object.key += "'";
    }
    return all;
}

Sources sources_of(const ScenarioRequest& request, const Catalogue& catalogue) {
    const auto loaded = read_scenario(request, catalogue);
    Sources sources{
        .scenario_file = whole_path(fs::is_directory(request.path) ? request.path / "scenario.yaml" : request.path),
        .variant = request.variant,
        .overrides = request.overrides,
        .scenario = loaded.scenario,
        .options = audit_options(loaded)};
    note_secrets(loaded.manifests, *sources.secrets);
    sources.options.name_space = loaded.target.name_space;
    for (auto& source : sources.scenario.deploy)
        source = with_paths(source, [&](const fs::path& path) { return whole_path(loaded.folder / path); });
    visit_nodes(loaded.resolved["deploy"], [&](const Path& path, const Node& node) {
        if (node.text.starts_with('/') && !std::ranges::contains(path, Step("set")))
            sources.absolute_paths.push_back({joined(Path{"deploy"}, path), node, {}});
    });
    sources.read = [request, &catalogue, file = sources.scenario_file](const Mirror& mirror, const Overrides& with) {
        auto again = read_scenario({mirror.of(file), request.variant, with, request.destination}, catalogue);
        again.manifests.emplace_back(std::move(again.resolved)).key = scenario_key;
        return std::move(again.manifests);
    };
    return sources;
}

Sources sources_of(std::vector<Deployable> manifests, const audit::Options& options) {
    Sources sources{.options = options};
    for (auto& source : manifests) {
        source = with_paths(source, whole_path);
        sources.overrides = source.chart.set;
    }
    const auto objects = read_tolerantly(manifests, options.name_space);
    note_secrets(objects, *sources.secrets);
    sources.scenario.other_namespaces = stated_namespaces(objects, options.name_space);
    sources.scenario.deploy = manifests;
    sources.read = [manifests, name_space = options.name_space](const Mirror& mirror, const Overrides& with) {
        auto copies = manifests;
        for (auto& source : copies) {
            source = with_paths(source, [&](const fs::path& path) { return mirror.of(path); });
            source.chart.set = with;
        }
        return read_tolerantly(copies, name_space);
    };
    return sources;
}

}  // namespace peakproof::patch
