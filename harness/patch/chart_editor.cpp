#include <algorithm>

#include "harness/patch/chart_values.hpp"
#include "harness/patch/editors.hpp"
#include "manifests/manifest_files.hpp"
#include "manifests/names.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

/// Values to set together.
struct Guess {
    std::vector<Difference> values;
    int score = 0;
};

// A key that has the old value is a better sign than any likeness of names.
constexpr int score_of_same_value = 3;
constexpr int score_of_mention = 2;

bool is_switch(const Step& step) {
    return manifest::one_of(text_of(step), {"enabled", "create"});
}

class ValueGuesser {
public:
    ValueGuesser(const Workbench& bench, const ChartValues& chart)
        : bench_(bench), chart_(chart), wanted_(bench.wanted()), words_(wanted_words(bench)) {}

    std::vector<Guess> guesses() && {
        if (!bench_.path().empty()) {
            guess_by_value();
            if (!is_inside_text(wanted_)) guess_by_name();
        } else {
            wanted_.to ? guess_for_new_object() : guess_for_dropped_object();
        }
        std::ranges::stable_sort(guesses_, std::greater(), &Guess::score);
        return std::move(guesses_);
    }

private:
    int score_of(const Path& key) const {
        const auto is_mentioned = [&](const Mention& mention) { return begins_with(key, mention.key); };
        return likeness(words_, dotted(key)) + (std::ranges::any_of(mentions_, is_mentioned) ? score_of_mention : 0);
    }

    void add(const Path& key, Node to, int bonus = 0) {
        guesses_.push_back({{{key, node_at(chart_.values(), key), std::move(to)}}, score_of(key) + bonus});
    }

    void guess_by_value() {
        const auto swaps = swaps_between(wanted_.from, wanted_.to);
        visit_nodes(chart_.values(), [&](const Path& key, const Node& value) {
            for (const auto& [from, to] : swaps) {
                for (const auto at : places_of(from, value.text)) {
                    auto changed = value;
                    changed.text.replace(at, from.size(), to);
                    add(key, changed, value.text == from || value.text == wanted_.from.text ? score_of_same_value : 0);
                }
            }
        });
    }

    // A key of the values may stand for any step on the way to the field, and hold all the rest.
    void guess_by_name() {
        auto keys = mentions_;
        visit_nodes(chart_.values(), [&](const Path& key, const Node&) {
            if (!key.empty()) keys.push_back({key, {}});
        });
        const auto path = bench_.path();
        for (std::size_t depth = 0; depth < path.size(); ++depth) {
            const auto name = text_of(path[depth]);
            const auto words = words_in(name);
            if (words.empty() || manifest::one_of(name, {"spec", "template", "value"})) continue;
            for (const auto& [key, lines] : keys) {
                const bool is_named_so = likeness(words, text_of(key.back())) == std::ssize(words);
                if (is_named_so || !places_of(name, lines).empty())
                    guess_under(key, path.subspan(depth + 1), is_named_so ? 1 : 0);
            }
        }
    }

    void guess_under(const Path& key, Steps rest, int bonus) {
        const auto& held = node_at(chart_.values(), key);
        const bool is_variable = !rest.empty() && std::holds_alternative<Item>(rest[0]);
        const auto& value = is_variable && rest.size() == 1 ? wanted_.to["value"] : wanted_.to;
        if (is_variable && held.kind != Node::Kind::sequence) add(joined(key, Path{text_of(rest[0])}), value, bonus);
        if (rest.empty() && wanted_.to["value"] && held.children.empty()) add(key, wanted_.to["value"], bonus);
        if (held.kind == Node::Kind::scalar && !rest.empty()) return;
        if (!held["enabled"] || !rest.empty()) return add(joined(key, rest), wanted_.to, bonus);
        // A block with a switch of its own.
        auto block = wanted_.to;
        put(block, Path{"enabled"}, plain_node(wanted_.to ? "true" : "false"));
        Guess guess{{}, score_of(key) + bonus};
        for (const auto& field : block.children)
            guess.values.push_back({joined(key, Path{field.key}), held[field.key], field});
        guesses_.push_back(std::move(guess));
    }

    void guess_for_new_object() {
        for (const auto& [key, lines] : chart_.mentions_by_kind(wanted_.to["kind"].text)) {
            if (!is_switch(key.back())) continue;
            Guess guess{{{key, node_at(chart_.values(), key), plain_node("true")}}, score_of(key) + score_of_mention};
            // Of a disruption budget's two limits, only one may be set.
            for (const auto* limit : {"maxUnavailable", "minAvailable"}) {
                const auto beside = joined(Steps(key).first(key.size() - 1), Path{limit});
                guess.values.push_back({beside, node_at(chart_.values(), beside), wanted_.to["spec"][limit]});
            }
            guesses_.push_back(std::move(guess));
        }
        for (const auto& list : chart_.values().children) {
            if (manifest::one_of(list.key, {"extraObjects", "extraDeploy", "extraManifests", "extraResources"}))
                add({list.key, list.children.size()}, wanted_.to);
        }
    }

    void guess_for_dropped_object() {
        for (const auto& [key, lines] : mentions_) {
            if (is_switch(key.back())) add(key, plain_node("false"));
        }
    }

    const Workbench& bench_;
    const ChartValues& chart_;
    Difference wanted_;
    std::vector<std::string> words_;
    std::vector<Mention> mentions_ = chart_.mentions();
    std::vector<Guess> guesses_;
};

}  // namespace

bool edit_chart_values(Workbench& bench) {
    const auto origin = origin_of(bench.object());
    const auto& deploy = bench.sources().scenario.deploy;
    for (std::size_t index = 0; index < deploy.size(); ++index) {
        const fs::path path = deploy[index].path;
        if (!is_inside(origin, path.filename() == chart_file ? path.parent_path() : path)) continue;
        const ChartValues chart(bench, index, origin);
        std::set<std::string> seen;
        for (const auto& guess : ValueGuesser(bench, chart).guesses()) {
            const auto& first = guess.values.front();
            if (!seen.insert(dotted(first.path) + "=" + first.to.text).second) continue;
            if (seen.size() > most_guesses) break;
            for (const auto& texts : chart.texts_with(guess.values)) {
                if (bench.try_edit(dotted(first.path), texts)) return true;
            }
        }
    }
    return false;
}

}  // namespace peakproof::patch
