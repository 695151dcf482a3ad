#include "harness/patch/chart_values.hpp"

#include <algorithm>

#include "harness/patch/editors.hpp"
#include "harness/patch/line_diff.hpp"
#include "manifests/manifest_files.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

// As Helm does: maps merge, and all else replaces.
void lay_over(Node& values, const Path& under, const Node& layer) {
    if (layer.kind != Node::Kind::map || (layer.children.empty() && !node_at(values, under)))
        return put(values, under, layer);
    for (const auto& child : layer.children) lay_over(values, joined(under, Path{child.key}), child);
}

Node values_in(const std::string& text, const fs::path& file) {
    Node values;
    for (const auto& document : yaml::parse(text, file, yaml::RepeatedKey::last_wins)) {
        if (document.kind == Node::Kind::map) lay_over(values, {}, document);
    }
    return values;
}

/// The one of a file's documents that has the last word on a key.
std::size_t document_with(const YamlText& file, const Path& key) {
    for (auto index = file.documents().size(); index-- > 0;) {
        if (written_at(file.documents()[index], key) != nullptr) return index;
    }
    return 0;
}

/// As far as maps go.
Path map_keys_of(const Path& path) {
    return {path.begin(),
            std::ranges::find_if_not(path, [](const Step& step) { return std::holds_alternative<std::string>(step); })};
}

fs::path subchart_named(const fs::path& chart, std::string name) {
    std::error_code packed;
    if (!fs::is_directory(chart / "charts", packed)) return {};
    for (const auto& document : yaml::load(chart / chart_file)) {
        for (const auto& dependency : document["dependencies"].children) {
            if (dependency["alias"].text == name) name = dependency["name"].text;
        }
    }
    for (const auto& entry : fs::directory_iterator(chart / "charts")) {
        const auto file = entry.path().filename().string();
        if (file == name || (file.starts_with(name + "-") && file.ends_with(".tgz"))) return entry.path();
    }
    return {};
}

}  // namespace

ChartValues::ChartValues(const Workbench& bench, std::size_t source, fs::path origin)
    : bench_(bench), source_(source), origin_(std::move(origin)) {
    const auto& deployed = bench.sources().scenario.deploy[source];
    chart_ = deployed.path;
    if (chart_.filename() == chart_file) chart_ = chart_.parent_path();
    // A folder of `deploy` may have the chart beneath it.
    for (const auto& step : origin_.lexically_relative(chart_)) {
        if (chart_.extension() != ".tgz" && !fs::exists(chart_ / chart_file)) chart_ /= step;
    }
    const Path steps(std::from_range, std::views::transform(origin_.lexically_relative(chart_),
                                                            [](const fs::path& step) { return step.string(); }));
    for (std::size_t index = 0; index + 1 < steps.size() && steps[index] == Step("charts"); index += 2)
        subchart_.push_back(steps[index + 1]);
    add_defaults(chart_, {});
    for (const auto& file : deployed.chart.values) {
        files_.emplace_back(file);
        if (const auto layer = values_in(bench.text_of(file), file)) lay_over(values_, {}, layer);
    }
    set_ = bench.sources().scenario_file.empty()
               ? deployed.chart.set
               : bench.scenario_part<std::vector<Deployable>>("deploy").at(source).chart.set;
    for (const auto& [key, value] : set_) put(values_, keys_of(key), plain_node(value));
}

void ChartValues::add_defaults(const fs::path& chart, const Path& under) {
    if (under.size() < subchart_.size()) {
        const auto& name = subchart_[under.size()];
        if (const auto inner = subchart_named(chart, text_of(name)); !inner.empty())
            add_defaults(inner, joined(under, Path{name}));
    }
    const auto text = chart.extension() == ".tgz" ? packed_values(chart) : bench_.text_of(chart / "values.yaml");
    if (const auto defaults = values_in(text, chart)) lay_over(values_, under, defaults);
}

std::vector<Mention> ChartValues::mentions_in(const fs::path& file) const {
    constexpr std::string_view opening = ".Values.";
    constexpr std::string_view key_letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    std::error_code packed;
    const auto text = fs::is_regular_file(file, packed) ? read_file(file) : "";
    const auto lines = lines_of(text);
    std::vector<Mention> found;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const auto line = lines[index];
        for (auto at = line.find(opening); at != std::string_view::npos; at = line.find(opening, at + 1)) {
            const auto rest = line.substr(at + opening.size());
            const auto keys = rest.substr(0, rest.find_first_not_of(key_letters));
            if (keys.empty()) continue;
            // A line that has a key of its own says all there is to say.
            std::string near(line);
            if (!line.substr(0, at).contains(':') || line.contains("value:"))
                near.append(index > 0 ? lines[index - 1] : "").append(index + 1 < lines.size() ? lines[index + 1] : "");
            found.push_back({joined(subchart_, keys_of(keys)), near});
        }
    }
    return found;
}

std::vector<Mention> ChartValues::mentions() const {
    return mentions_in(origin_);
}

std::vector<Mention> ChartValues::mentions_by_kind(const std::string& kind) const {
    std::vector<Mention> found;
    std::error_code packed;
    for (const auto& entry : fs::directory_iterator(origin_.parent_path(), packed)) {
        if (entry.is_regular_file() && read_file(entry.path()).contains("kind: " + kind))
            found.append_range(mentions_in(entry.path()));
    }
    // Where the templates cannot be read, as in an archive.
    for (const auto& [key, lines] : {Mention{keys_of("pdb.create")}, Mention{keys_of("podDisruptionBudget.enabled")}}) {
        if (packed && node_at(values_, joined(subchart_, key))) found.push_back({joined(subchart_, key)});
    }
    return found;
}

std::optional<fs::path> ChartValues::file_for(const Path& key) const {
    for (const auto& file : files_ | std::views::reverse) {
        if (node_at(values_in(bench_.text_of(file), file), map_keys_of(key))) return file;
    }
    // A file of secrets is often encrypted, or kept out of the repository.
    auto plain = files_;
    std::erase_if(plain, [&](const fs::path& file) {
        return file.filename().string().contains("secret") || values_in(bench_.text_of(file), file)["sops"];
    });
    // A new key goes beside its nearest kin.
    for (auto start = map_keys_of(key); !start.empty(); start.pop_back()) {
        for (const auto& file : plain | std::views::reverse) {
            if (node_at(values_in(bench_.text_of(file), file), start)) return file;
        }
    }
    if (!files_.empty()) return plain.empty() ? std::nullopt : std::optional(plain.back());
    return chart_.extension() == ".tgz" ? std::nullopt : std::optional(chart_ / "values.yaml");
}

std::vector<std::string> ChartValues::file_with(const std::string& text, const Difference& change,
                                                bool is_defaults) const {
    const YamlText file(text);
    const auto list = map_keys_of(change.path);
    const auto document = document_with(file, list);
    const bool has_list = !file.documents().empty() && written_at(file.documents()[document], list) != nullptr;
    if (list.size() < change.path.size() && !has_list) {  // A list takes the place of the whole of the default's.
        auto values = values_;
        put(values, change.path, change.to);
        return {file.with(document, list, node_at(values, list))};
    }
    auto texts = patch::texts_with(file, document, change.path, change);
    if (!change.to && change.from && !is_defaults)
        texts.push_back(file.with(document, change.path, plain_node("null")));
    return texts;
}

std::vector<Texts> ChartValues::set_in_scenario(const std::vector<Difference>& changes) const {
    const auto& file = bench_.sources().scenario_file;
    if (file.empty()) return {};
    const YamlText scenario(bench_.text_of(file));
    Path entry{"deploy"};
    if (written_at(scenario.documents().at(0), entry)->form == Written::Form::sequence) entry.emplace_back(source_);
    const auto& written = *written_at(scenario.documents().at(0), entry);
    auto text = written.form == Written::Form::map
                    ? scenario.text()
                    : scenario.with(0, entry, nested(Path{"chart"}, text_node(written.text)));
    for (const auto& change : changes) {
        visit_nodes(change.to, [&](const Path& inner, const Node& leaf) {
            if (leaf.kind != Node::Kind::scalar) return;
            const auto path = joined(entry, Path{"set", dotted(joined(change.path, inner))});
            const auto texts = patch::texts_with(YamlText(text), 0, path, {{}, node_at(change.from, inner), leaf});
            if (!texts.empty()) text = texts.front();
        });
    }
    return {{{file, text}}};
}

std::vector<Texts> ChartValues::texts_with(const std::vector<Difference>& changes) const {
    const auto& key = changes.front().path;
    const auto file = file_for(key);
    if (!file || set_.contains(dotted(key))) return set_in_scenario(changes);
    const bool is_defaults = files_.empty();
    std::vector texts{bench_.text_of(*file)};
    for (const auto& change : changes) {
        if (differences(change.from, change.to).empty()) continue;
        // Of several values, each is written in its surest way.
        texts = file_with(texts.back(), change, is_defaults);
        if (texts.empty()) return {};
    }
    std::vector<Texts> ways;
    ways.reserve(texts.size());
    for (auto& text : texts) ways.push_back({{*file, std::move(text)}});
    return ways;
}

}  // namespace peakproof::patch
