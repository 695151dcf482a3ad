#include "manifests/releases.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "manifests/checkout.hpp"
#include "manifests/environment.hpp"
#include "manifests/hooks.hpp"
#include "manifests/inline_values.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/names.hpp"
#include "manifests/release_edits.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::manifest {
namespace {

using Objects = std::vector<yaml::Node>;

// A chart can make a release of itself under a new name each time.
constexpr std::size_t most_releases = 1000;

std::string file_holding(const yaml::Node& object) {
    std::string_view file = object.where.file ? std::string_view(*object.where.file) : "";
    if (file.ends_with(rendered_suffix)) file.remove_suffix(rendered_suffix.size());
    return std::string(file);
}

// Flux's and Argo CD's own objects have no part in a rehearsal, which also makes its own namespaces.
bool is_rehearsed(const yaml::Node& object) {
    return !is_gitops_resource(object) && !installs_gitops(object) && object["kind"].text != "Namespace";
}

void merge_into(yaml::Node& map, const yaml::Node& layer) {
    for (const auto& child : layer.children) {
        auto* old = map.find(child.key);
        if (old == nullptr) {
            map.children.push_back(child);
        } else if (old->kind == yaml::Node::Kind::map && child.kind == yaml::Node::Kind::map) {
            merge_into(*old, child);
        } else {
            *old = child;
        }
    }
}

/// Reads what one release deploys. It throws BadInput with the reason why it cannot.
class ReleaseReader {
public:
    ReleaseReader(const yaml::Node& release, const Objects& others, const std::map<std::string, std::string>& charts)
        : release_(release), spec_(Field(release)["spec"]), others_(others), charts_(charts) {}

    Objects read() {
        const auto& kind = release_["kind"].text;
        if (kind == "HelmRelease") return read_helm_release();
        if (kind == "Kustomization") return read_kustomization();
        Objects objects;
        for (const auto& source : argo_sources()) {
            if (source["path"].given() || source["chart"].given()) objects.append_range(read_argo_source(source));
        }
        if (paths.empty()) throw BadInput("it names no chart and no path");
        place(objects, spec_.at("destination.namespace").text(), OwnNamespace::kept);
        return objects;
    }

    std::vector<fs::path> paths;
    std::set<std::string> charts_used;
    std::vector<Deployable> sources;
    std::string unlike_sources;  ///< What the release does that `sources` cannot say.

private:
    const std::string& name() const { return release_["metadata"]["name"].text; }
    const std::string& name_space() const { return release_["metadata"]["namespace"].text; }

    std::vector<Field> argo_sources() const {
        return spec_["sources"].given() ? spec_["sources"].items() : std::vector{spec_["source"]};
    }

    const yaml::Node* referred_to(const Field& reference) const {
        const auto in = reference["namespace"].text_or(name_space());
        const auto found = std::ranges::find_if(others_, [&](const yaml::Node& other) {
            const auto& metadata = other["metadata"];
            return other["kind"].text == reference["kind"].text() &&
                   metadata["name"].text == reference["name"].text() &&
                   (metadata["namespace"].text == in || in.empty() || !metadata["namespace"]);
        });
        return found != others_.end() ? &*found : nullptr;
    }

    std::optional<std::vector<Variable>> stored_in(const Field& reference) const {
        const auto* holder = referred_to(reference);
        if (holder == nullptr) return {};
        return stored_settings({Field(*holder), reference["kind"].text(), reference["name"].text()});
    }

    /// `path` is empty for what comes from a registry.
    fs::path find(const std::string& chart, const std::string& url, const std::optional<std::string>& path) {
        for (const auto& key : {name(), chart}) {
            if (const auto given = charts_.find(key); given != charts_.end()) {
                charts_used.insert(key);
                return paths.emplace_back(given->second);
            }
        }
        if (!path) throw BadInput("its source is no Git repository");
        const auto found = find_in_checkout(file_holding(release_), url, *path);
        if (found.empty())
            throw BadInput(fmt::format("{} of its repository is not found here", path->empty() ? "the top" : *path));
        return paths.emplace_back(found);
    }

    // An ArtifactGenerator copies "@repository/apps/production/**" to "@artifact/production/".
    std::optional<std::string> path_before_copying(const std::string& artifact_name, const std::string& path) const {
        const auto folder = [](const Field& pattern) {
            return fs::path("/") / pattern.text().substr(pattern.text().find('/') + 1,
                                                         pattern.text().rfind('/') - pattern.text().find('/'));
        };
        for (const auto& generator : others_) {
            if (generator["kind"].text != "ArtifactGenerator") continue;
            for (const auto& artifact : Field(generator).at("spec.artifacts").items()) {
                if (artifact["name"].text() != artifact_name) continue;
                for (const auto& copy : artifact["copy"].items()) {
                    if (!copy["from"].text().ends_with("/**") || copy["to"].text().contains('*')) continue;
                    if (const auto wanted = fs::path("/") / path; is_beneath(wanted, folder(copy["to"])))
                        return folder(copy["from"]) / wanted.lexically_normal().lexically_relative(folder(copy["to"]));
                }
            }
        }
        return {};
    }

    fs::path find_by_flux(const std::string& chart, const Field& source, const std::string& path) {
        if (source["kind"].text() == "ExternalArtifact")
            return find(chart, "", path_before_copying(source["name"].text(), path));
        const auto* repository = referred_to(source);
        const bool is_git = source["kind"].text() == "GitRepository";
        return find(chart, repository != nullptr ? (*repository)["spec"]["url"].text : "",
                    is_git ? std::optional(path) : std::nullopt);
    }

    void add_values(ChartSettings& settings, std::string_view text) const {
        const auto file = scratch_.path() / fmt::format("values-{}.yaml", settings.values.size());
        write_file(file, text, Access::owner_only);
        settings.values.push_back(file);
    }

    void add_values(ChartSettings& settings, const Field& values) const {
        if (values.given())
            add_values(settings, values.text().empty() ? json::serialize(yaml::to_json(values.node())) : values.text());
    }

    void add_values_file(ChartSettings& settings, const std::string& url, const std::string& path) const {
        const auto file = find_in_checkout(file_holding(release_), url, path);
        if (file.empty()) throw BadInput(fmt::format("its values file {} is not found here", path));
        settings.values.push_back(file);
    }

    void add_values_from(ChartSettings& settings, const Field& reference) {
        if (reference["kind"].text() == "Secret") unlike_sources = "takes values from a Secret";
        const auto stored = stored_in(reference).value_or(std::vector<Variable>());
        const auto entry = std::ranges::find(stored, reference["valuesKey"].text_or("values.yaml"), &Variable::name);
        const auto& target = reference["targetPath"].text();
        if (entry == stored.end() || !entry->value) {
            // One value that is out of sight stays unknown. A whole file could change anything.
            if (!target.empty()) settings.set[target] = "__unknown__";
            // A Secret is often made outside the repository, so an optional one may well be there.
            if (!target.empty() ||
                (yaml::is_true(reference["optional"].text()) && reference["kind"].text() != "Secret"))
                return;
            throw BadInput(
                fmt::format("its values in {} {} cannot be read", reference["kind"].text(), reference["name"].text()));
        }
        if (target.empty()) return add_values(settings, *entry->value);
        settings.set[target] = *entry->value;
    }

    Objects read_path(const fs::path& path, ChartSettings chart = {}, const std::string& name_space = {}) {
        auto objects = read_manifests(path, {.tolerate_templates = true, .chart = chart, .target = {name_space}});
        drop_uninstalled(objects);
        if (std::ranges::none_of(objects, is_rehearsed)) return objects;
        if (!move_values_to_set(chart, scratch_.path())) unlike_sources = "has values that `set` cannot hold";
        sources.push_back({path.string(), std::move(chart)});
        return objects;
    }

    void place(Objects& objects, const std::string& in, OwnNamespace own) {
        const auto is_moved = [&](const yaml::Node& one) {
            return !one_of(one["metadata"]["namespace"].text, {"", in});
        };
        if (own == OwnNamespace::replaced && !in.empty() && std::ranges::any_of(objects, is_moved))
            unlike_sources = "moves its objects to another namespace";
        for (auto& source : sources) source.name_space = in;
        set_namespace(objects, in, own);
    }

    void edit(Objects& objects, const Field& settings) {
        const auto edits = [](const Field& one) {
            return one.key().starts_with("patches") ||
                   one_of(one.key(), {"images", "replicas", "namePrefix", "nameSuffix"});
        };
        if (std::ranges::any_of(settings.items(), edits)) unlike_sources = "patches what it deploys";
        apply_kustomize_settings(objects, settings);
    }

    Objects read_helm_release() {
        const auto chart = spec_.at("chart.spec");
        const auto& chart_name = chart.given() ? chart["chart"].text() : spec_.at("chartRef.name").text();
        const auto path = find_by_flux(chart_name, chart["sourceRef"], chart_name);
        if (!holds_chart(path)) throw BadInput(path.string() + " is no chart");
        const auto& target = spec_["targetNamespace"].text();
        ChartSettings settings{.release =
                                   spec_["releaseName"].text_or(target.empty() ? name() : target + "-" + name())};
        for (const auto& file : chart["valuesFiles"].items()) {
            if (chart.at("sourceRef.kind").text() == "GitRepository") {
                add_values_file(settings, "", file.text());
            } else if (file.text() != "values.yaml") {
                settings.values.push_back(path / file.text());
            }
        }
        for (const auto& reference : spec_["valuesFrom"].items()) add_values_from(settings, reference);
        add_values(settings, spec_["values"]);
        const auto in = target.empty() ? name_space() : target;
        auto objects = read_path(path, std::move(settings), in);
        for (const auto& renderer : spec_["postRenderers"].items()) edit(objects, renderer["kustomize"]);
        place(objects, in, OwnNamespace::kept);
        return objects;
    }

    Objects read_kustomization() {
        auto objects = read_path(find_by_flux(name(), spec_["sourceRef"], spec_["path"].text()));
        edit(objects, spec_);
        place(objects, spec_["targetNamespace"].text(), OwnNamespace::replaced);
        if (!spec_["postBuild"].given()) return objects;
        unlike_sources = "fills in variables";
        std::map<std::string, std::string> values;
        bool are_all_known = true;
        for (const auto& reference : spec_.at("postBuild.substituteFrom").items()) {
            const auto stored = stored_in(reference);
            // A Secret's values stay out of the objects, where they could be printed.
            const bool is_read = stored && reference["kind"].text() != "Secret";
            are_all_known &= is_read;
            for (const auto& variable : is_read ? *stored : std::vector<Variable>())
                values[variable.name] = *variable.value;
        }
        for (const auto& value : spec_.at("postBuild.substitute").items()) values[value.key()] = value.text();
        for (auto& object : objects) substitute_variables(object, values, are_all_known);
        return objects;
    }

    ChartSettings argo_chart_settings(const Field& helm, const fs::path& chart) const {
        ChartSettings settings{.release = helm["releaseName"].text_or(name())};
        for (const auto& entry : helm["valueFiles"].items()) {
            const auto& file = entry.text();
            if (file.starts_with('$') || file.starts_with('/')) {
                const auto sources = argo_sources();
                const auto source = std::ranges::find(sources, file.substr(1, file.find('/') - 1),
                                                      [](const Field& one) { return one["ref"].text(); });
                add_values_file(settings, source != sources.end() ? (*source)["repoURL"].text() : "",
                                file.substr(file.find('/') + 1));
            } else if (fs::exists(chart / file) || !yaml::is_true(helm["ignoreMissingValueFiles"].text())) {
                if (!fs::exists(chart / file)) throw BadInput("one of its values files is not found here");
                settings.values.push_back(chart / file);
            }
        }
        add_values(settings, helm[helm["valuesObject"].given() ? "valuesObject" : "values"]);
        for (const auto& parameter : helm["parameters"].items())
            settings.set[parameter["name"].text()] = parameter["value"].text();
        return settings;
    }

    Objects read_argo_folder(const fs::path& folder, const Field& directory) {
        if (directory["include"].given() || directory["exclude"].given())
            throw BadInput("its include and exclude are not read");
        std::set<fs::path> files;
        for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
            if (!yaml::is_true(directory["recurse"].text())) entry.disable_recursion_pending();
            if (entry->path().extension() == ".jsonnet") throw BadInput("it is written in Jsonnet");
            if (has_manifest_extension(entry->path())) files.insert(entry->path());
        }
        Objects objects;
        for (const auto& file : files) objects.append_range(read_path(file));
        return objects;
    }

    // Argo CD lays these two files of the folder over the Application's own source.
    yaml::Node with_overrides(yaml::Node source, const fs::path& folder) const {
        for (const auto& file : {folder / ".argocd-source.yaml", folder / (".argocd-source-" + name() + ".yaml")}) {
            std::error_code packed;
            if (!fs::exists(file, packed)) continue;
            for (const auto& document : yaml::load(file)) merge_into(source, document);
        }
        return source;
    }

    Objects read_argo_source(const Field& given) {
        if (given["plugin"].given()) throw BadInput("a plugin renders it");
        const auto path = find(given["chart"].text(), given["repoURL"].text(),
                               given["chart"].given() ? std::nullopt : std::optional(given["path"].text()));
        const auto overridden = with_overrides(given.node(), path);
        const Field source(overridden);
        const auto recipe = recipe_in(path);
        if (recipe.filename() == chart_file || path.extension() == ".tgz")
            return read_path(path, argo_chart_settings(source["helm"], path), spec_.at("destination.namespace").text());
        if (recipe.empty() && fs::is_directory(path)) return read_argo_folder(path, source["directory"]);
        auto objects = read_path(path);
        edit(objects, source["kustomize"]);
        return objects;
    }

    const yaml::Node& release_;
    Field spec_;
    const Objects& others_;
    const std::map<std::string, std::string>& charts_;
    TemporaryDirectory scratch_;
};

class ReleaseFollower {
public:
    ReleaseFollower(Objects& objects, const std::map<std::string, std::string>& charts)
        : objects_(objects), charts_(charts), given_count_(std::ssize(objects)) {}

    FollowedReleases follow_all() && {
        while (const auto* release = next()) follow(yaml::Node(*release));
        if (!result_.notes.empty()) add_given_sources();
        note_namesakes();
        std::erase_if(objects_, [&](const yaml::Node& object) {
            return is_release(object) && tried_.contains(release_key(object)) &&
                   !result_.unfollowed.contains(release_key(object));
        });
        for (const auto& [name, path] : charts_) {
            if (!charts_used_.contains(name))
                throw BadInput(fmt::format("--chart: no release or chart is named '{}'", name));
        }
        return std::move(result_);
    }

private:
    // Charts come last, as their values may be among what the others bring.
    const yaml::Node* next() const {
        const yaml::Node* found = nullptr;
        for (const auto& object : objects_) {
            if (!is_release(object) || tried_.size() >= most_releases || tried_.contains(release_key(object))) continue;
            if (object["kind"].text != "HelmRelease") return &object;
            if (found == nullptr) found = &object;
        }
        return found;
    }

    void follow(const yaml::Node& release) {
        tried_.insert(release_key(release));
        ReleaseReader reader(release, objects_, charts_);
        try {
            auto deployed = reader.read();
            if (deployed.empty()) throw BadInput("nothing was found at " + reader.paths.back().string());
            for (const auto& path : reader.paths) forget_given_beneath(path);
            result_.notes.push_back(fmt::format("Followed {} {} to {}: {}.", release["kind"].text,
                                                release["metadata"]["name"].text, reader.paths.back().string(),
                                                counted(std::ssize(deployed), "object")));
            if (!reader.unlike_sources.empty())
                result_.obstacle = fmt::format("{} {} {}", release["kind"].text, release["metadata"]["name"].text,
                                               reader.unlike_sources);
            result_.sources.append_range(reader.sources);
            objects_.append_range(std::views::as_rvalue(deployed));
        } catch (const BadInput& error) {
            const std::string_view reason = error.what();
            // A renderer's complaint may quote the values.
            result_.unfollowed[release_key(release)] = reason.contains(" failed: ")
                                                           ? fmt::format("{}; audit that path alone to see why",
                                                                         reason.substr(0, reason.find(" failed: ") + 7))
                                                           : reason;
        }
        charts_used_.merge(reader.charts_used);
    }

    // Of two releases with one name, as for two clusters, only the first was followed.
    void note_namesakes() {
        std::map<std::string, const yaml::Node*> firsts;
        for (const auto& object : objects_ | std::views::filter(is_release)) {
            const auto& first = *firsts.try_emplace(release_key(object), &object).first->second;
            if (yaml::to_json(first["spec"]) == yaml::to_json(object["spec"])) continue;
            result_.obstacle = fmt::format("{} is defined twice", release_key(object));
            result_.unfollowed[release_key(object)] =
                fmt::format("{} and {} define it differently; audit one cluster's files at a time",
                            first.where.to_string(), object.where.to_string());
        }
    }

    // The folder that was given may hold the releases' charts too, so its other files are named one by one.
    void add_given_sources() {
        std::set<fs::path> paths;
        for (const auto& object : objects_ | std::views::take(given_count_) | std::views::filter(is_rehearsed)) {
            const fs::path file = file_holding(object);
            const bool is_recipe = recipe_in(file.parent_path()) == file;
            if (!is_recipe && (!object.where.file || *object.where.file != file.string() || !fs::exists(file)))
                result_.obstacle = "not all that stands beside the releases is in files of its own";
            paths.insert(is_recipe ? file.parent_path() : file);
        }
        result_.sources.insert_range(result_.sources.begin(), paths | std::views::transform([](const fs::path& path) {
                                                                  return Deployable{path.string()};
                                                              }));
    }

    // A folder that was given may hold the same files, read without the release's values and namespace.
    void forget_given_beneath(const fs::path& path) {
        const auto end = objects_.begin() + given_count_;
        const auto forgotten = std::ranges::remove_if(
            objects_.begin(), end, [&](const yaml::Node& object) { return is_beneath(file_holding(object), path); });
        given_count_ -= std::ssize(forgotten);
        objects_.erase(forgotten.begin(), forgotten.end());
    }

    Objects& objects_;
    const std::map<std::string, std::string>& charts_;
    std::ptrdiff_t given_count_;  ///< The objects that were not reached through a release come first.
    std::set<std::string> tried_;
    std::set<std::string> charts_used_;
    FollowedReleases result_;
};

}  // namespace

bool is_release(const yaml::Node& object) {
    const auto& kind = object["kind"].text;
    const auto& api_version = object["apiVersion"].text;
    return (one_of(kind, {"HelmRelease", "Kustomization"}) && api_version.contains("fluxcd.io/")) ||
           (kind == "Application" && api_version.starts_with("argoproj.io/"));
}

bool is_gitops_resource(const yaml::Node& object) {
    const auto& api_version = object["apiVersion"].text;
    return api_version.contains("fluxcd.io/") ||
           (api_version.starts_with("argoproj.io/") &&
            one_of(object["kind"].text, {"Application", "ApplicationSet", "AppProject"}));
}

bool installs_gitops(const yaml::Node& object) {
    return one_of(object["metadata"]["labels"]["app.kubernetes.io/part-of"].text, {"flux", "argocd"});
}

std::string release_key(const yaml::Node& object) {
    return object["kind"].text + " " + object["metadata"]["namespace"].text + "/" + object["metadata"]["name"].text;
}

FollowedReleases follow_releases(std::vector<yaml::Node>& objects, const std::map<std::string, std::string>& charts) {
    return ReleaseFollower(objects, charts).follow_all();
}

}  // namespace peakproof::manifest
