#include "harness/patch/workbench.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "harness/patch/line_diff.hpp"
#include "harness/patch/neighbourhood.hpp"
#include "harness/patch/secret_lines.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::patch {
namespace {

using yaml::Node;

bool adds_object(const Difference& difference) {
    return difference.path.size() == 1 && !difference.from;
}

// An overlay or a chart gives a new object its own name and labels, so it goes by its kind and its spec.
const Node* new_object_like(const Node& wanted, const Node& before, const Node& after) {
    for (const auto& object : after.children) {
        if (before[object.key] || object["kind"].text != wanted["kind"].text) continue;
        const auto adds_label = [](const Difference& one) {
            return !one.from && begins_with(one.path, Path{"selector"});
        };
        if (std::ranges::all_of(differences(wanted["spec"], object["spec"]), adds_label)) return &object;
    }
    return nullptr;
}

bool changes_secret_line(const std::string& old_text, const std::string& new_text, const Secrets& secrets) {
    const auto before = lines_of(old_text);
    const auto after = lines_of(new_text);
    auto hidden = secret_lines_in(old_text, secrets);
    hidden.merge(secret_lines_in(new_text, secrets));
    const auto has_one = [&](const Lines& lines, std::size_t begin, std::size_t end) {
        return std::ranges::any_of(std::span(lines).subspan(begin, end - begin),
                                   [&](std::string_view line) { return hidden.contains(std::string(trim(line))); });
    };
    return std::ranges::any_of(changed_lines(before, after), [&](const Stretch& one) {
        return has_one(before, one.old_begin, one.old_end) || has_one(after, one.new_begin, one.new_end);
    });
}

std::string title_of(const Path& path) {
    return path.size() == 1 ? text_of(path[0])
                            : fmt::format("{} of {}", dotted(Steps(path).subspan(1)), text_of(path[0]));
}

}  // namespace

Workbench::Workbench(const Sources& sources) : sources_(sources) {
    sources.copy_to(mirror_);
    state_.objects = sources.objects(mirror_, sources.overrides);
    if (std::ranges::none_of(state_.objects.children, is_rendered)) return;
    for (auto& difference : differences(state_.objects, sources.objects(mirror_, sources.overrides))) {
        if (difference.path.size() == 1 && difference.from) randomly_named_.insert(origin_of(difference.from));
        unsteady_.push_back(std::move(difference.path));
    }
}

std::string Workbench::text_of(const fs::path& file) const {
    if (const auto edited = state_.files.find(file); edited != state_.files.end()) return edited->second.after;
    return fs::exists(file) ? read_file(file) : "";
}

void Workbench::show(const fs::path& file) {
    has(file) ? sources_.put(mirror_, file, text_of(file)) : mirror_.remove(file);
}

void Workbench::go_back_to(State earlier) {
    for (const auto& [file, edit] : std::exchange(state_, std::move(earlier)).files) show(file);
}

void Workbench::aim_at(Difference wanted, std::vector<Difference> allowed) {
    wanted_ = std::move(wanted);
    allowed_ = std::move(allowed);
    allowed_.push_back(wanted_);
    tried_.clear();
    objection_.reset();
}

const Node& Workbench::object() const {
    return adds_object(wanted_) ? wanted_.to : node_at(state_.objects, Steps(wanted_.path).first(1));
}

std::optional<Node> Workbench::read(const Overrides& overrides) const try {
    return sources_.objects(mirror_, overrides);
} catch (const BadInput&) {
    return {};
}

bool Workbench::makes(const Difference& difference, const Node& objects) const {
    if (adds_object(difference)) return new_object_like(difference.to, state_.objects, objects) != nullptr;
    return holds(difference, objects) && !holds(difference, state_.objects);
}

std::vector<Difference> Workbench::side_effects(const Node& objects) const {
    auto expected = state_.objects;
    for (const auto& difference : allowed_) {
        if (!makes(difference, objects)) continue;
        const auto* added = adds_object(difference) ? new_object_like(difference.to, state_.objects, objects) : nullptr;
        added != nullptr ? expected.children.push_back(*added) : put(expected, difference.path, difference.to);
    }
    auto effects = differences(expected, objects);
    std::erase_if(effects, [&](const Difference& effect) {
        const auto& object = effect.path.size() == 1 ? (effect.to ? effect.to : effect.from)
                                                     : node_at(objects, Steps(effect.path).first(1));
        const bool is_on_the_way = begins_with(effect.path, Path{scenario_key, "deploy"}) ||
                                   begins_with(effect.path, Path{scenario_key, "patches"});
        return is_on_the_way || std::ranges::contains(unsteady_, effect.path) ||
               (effect.path.size() == 1 && randomly_named_.contains(origin_of(object))) ||
               (wanted_.path.front() == Step(scenario_key) && is_throwaway(object));
    });
    return effects;
}

std::optional<Declined> Workbench::objection_to(const std::string& key, const Texts& texts, const Node& objects) const {
    const auto file = shown_path(texts.front().first);
    if (const auto effects = side_effects(objects); !effects.empty()) {
        return Declined(fmt::format("An edit to {} in {} would also change {}{}.", key, file,
                                    title_of(effects.front().path),
                                    effects.size() > 1 ? fmt::format(", and {} more", effects.size() - 1) : ""));
    }
    for (const auto& [path, text] : texts) {
        // The copy has them apart, so the rerun would not be of what the patch makes.
        if (const auto twin = sources_.linked_with(path))
            return Declined(fmt::format("{} and {} are one file, through a link, and both are deployed.",
                                        shown_path(path), shown_path(*twin)));
        if (changes_secret_line(text_of(path), text, *sources_.secrets))
            return Declined(fmt::format("The line of {} in {} holds a secret, which a patch would show.", key, file));
    }
    return {};
}

// The line is one of the user's own file, whatever earlier edits have put above it.
StatedAt Workbench::place_of(const std::string& key, const fs::path& file, const std::string& text) const {
    const auto now = text_of(file);
    const auto edited = state_.files.find(file);
    const auto first = edited == state_.files.end() ? now : edited->second.before.value_or("");
    const auto stretches = changed_lines(lines_of(now), lines_of(text));
    const auto line = stretches.empty() ? 0 : stretches.front().old_begin;
    auto original = line;
    for (const auto& earlier : changed_lines(lines_of(first), lines_of(now))) {
        if (line >= earlier.new_begin)
            original = line < earlier.new_end ? earlier.old_begin : line - earlier.new_end + earlier.old_end;
    }
    return {key, shown_path(file), static_cast<std::int64_t>(original + 1)};
}

bool Workbench::try_edit(const std::string& key, const Texts& texts) {
    const auto is_unchanged = [&](const auto& text) { return text.second == text_of(text.first); };
    if (std::ranges::all_of(texts, is_unchanged) || !tried_.insert(texts).second) return false;
    std::optional<Node> objects;
    try {
        for (const auto& [file, text] : texts) sources_.put(mirror_, file, text);
        objects = read(sources_.overrides);
    } catch (const BadInput&) {
        objects.reset();
    }
    const bool has_effect = objects && makes(wanted_, *objects);
    const auto objection = has_effect ? objection_to(key, texts, *objects) : std::nullopt;
    if (!has_effect || objection) {
        if (!objection_) objection_ = objection;
        for (const auto& [file, text] : texts) show(file);
        return false;
    }
    const auto at = place_of(key, texts.front().first, texts.front().second);
    for (const auto& difference : allowed_) {
        if (makes(difference, *objects)) state_.placed[difference.path] = at;
    }
    for (const auto& [file, text] : texts) {
        const auto before = fs::exists(file) ? std::optional(read_file(file)) : std::nullopt;
        auto& edit = state_.files.try_emplace(file, FileEdit{file, before}).first->second;
        edit.after = text;
        edit.secret_lines = secret_lines_in(edit.before.value_or(""), *sources_.secrets);
    }
    state_.objects = std::move(*objects);
    return true;
}

void Workbench::rule_out_flag(const std::string& key, const std::string& value) {
    auto overrides = sources_.overrides;
    overrides[key] = value;
    if (const auto objects = read(overrides); objects && makes(wanted_, *objects))
        throw Declined(fmt::format("It is given by --set {} on the command line, which no patch can change.", key));
}

}  // namespace peakproof::patch
