#include "harness/reference/topics.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/ranges.h>

#include "checks/audit/rules.hpp"
#include "harness/reference/texts.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof::reference {
namespace {

using Names = std::vector<std::string>;

/// An entry of checks.yaml, faults.yaml or keys.yaml.
struct Written {
    std::string at, summary, example, notes, like;
    Names omit, fails, doubts, see;

    void describe(Fields& fields) {
        fields.optional("at", at, "The key's path, where that is not the entry's name.");
        fields.optional("summary", summary, "In place of the key's help.");
        fields.required("example", example, "A part of a scenario.");
        fields.optional("notes", notes, "Paragraphs, with an empty line between them.");
        fields.optional("like", like, "An entry whose keys need not be listed again.");
        fields.optional("omit", omit, "Keys that the notes describe.");
        fields.optional("fails", fails, "The causes of a check's failures.");
        fields.optional("doubts", doubts, "The causes of its own doubts.");
        fields.optional("see", see, "Pages of the manual.");
    }
};

struct Setting {
    Kind kind;
    std::string name;
    Written written;
    const json::value* schema;
};

yaml::Node document(std::string_view text) {
    return yaml::parse(text, "harness/reference/texts").at(0);
}

void add_settings(std::vector<Setting>& settings, Kind kind, std::string_view text, const json::value& schema,
                  const std::string& parent) {
    Findings findings;
    const auto entries = document(text);
    for (const auto& entry : entries.children) {
        Written written;
        Fields::read_value(entry, findings, written);
        const auto path = written.at.empty() ? parent + entry.key : written.at;
        settings.push_back({kind, entry.key, std::move(written), &schema_at(schema, path)});
    }
    findings.throw_if_any();
}

Names paragraphs_of(const std::string& text) {
    Names paragraphs;
    for (const auto& paragraph : split(boost::replace_all_copy(text, "\n\n", "\f"), '\f'))
        paragraphs.emplace_back(trim(boost::replace_all_copy(paragraph, "\n", " ")));
    return paragraphs;
}

Names shared_keys(const Setting& one, const Setting& other) {
    Names shared;
    for (const auto& key : keys_of(*one.schema).as_object()) {
        const std::string name = key.key();
        if (name != "waiver" && value_at(keys_of(*other.schema), "/" + name) == key.value()) shared.push_back(name);
    }
    return shared;
}

Topic topic_for(const Setting& setting, const std::vector<Setting>& settings,
                const std::map<std::string, json::value>& shapes) {
    const auto& written = setting.written;
    Topic topic{.kind = setting.kind,
                .name = setting.name,
                .summary = written.summary.empty() ? text_at(*setting.schema, "/description") : written.summary,
                .example = written.example,
                .notes = paragraphs_of(written.notes),
                .pages = written.see};
    std::set<std::string> omitted(written.omit.begin(), written.omit.end());
    omitted.insert("waiver");  // Every check has it.
    for (const auto& other : settings) {
        const bool is_listed_apart = (setting.name == "checks" && other.kind == Kind::check) ||
                                     (setting.name == "faults" && other.kind == Kind::fault);
        if (is_listed_apart) omitted.insert(other.name);
        if (other.name != written.like) continue;
        const auto shared = shared_keys(setting, other);
        omitted.insert_range(shared);
        topic.related.push_back(
            {fmt::format("It takes `{}` as they are in", fmt::join(shared, "`, `")), other.kind, {other.name}});
    }
    topic.keys = key_table(*setting.schema, omitted, shapes);
    if (!written.fails.empty()) topic.related.push_back({"It can fail with", Kind::cause, written.fails});
    if (!written.doubts.empty()) topic.related.push_back({"It can be inconclusive with", Kind::cause, written.doubts});
    return topic;
}

std::string group_of(const audit::Rule& rule) {
    if (rule.is_question()) return "Questions, which give INCONCLUSIVE";
    if (rule.severity == audit::Severity::error) return "Errors, which give NO-GO";
    return rule.severity == audit::Severity::warning ? "Warnings, which leave the verdict alone"
                                                     : "Notes, which leave the verdict alone";
}

std::vector<Topic> rule_topics() {
    auto rules = audit::all_rules();
    std::ranges::stable_sort(rules, {},
                             [](const audit::Rule& rule) { return std::pair(rule.is_question(), rule.severity); });
    const auto notes = document(rule_texts);
    std::vector<Topic> topics;
    for (const auto& rule : rules) {
        Topic topic{Kind::rule, std::string(rule.id), group_of(rule), std::string(rule.summary)};
        if (notes[rule.id]) topic.notes.push_back(notes[rule.id].text);
        if (!rule.can_be_suppressed()) topic.notes.emplace_back("It cannot be suppressed.");
        topics.push_back(std::move(topic));
    }
    return topics;
}

std::vector<Topic> cause_topics() {
    std::vector<Topic> topics;
    const auto groups = document(cause_texts);
    for (const auto& group : groups.children) {
        for (const auto& cause : group.children) topics.push_back({Kind::cause, cause.key, group.key, cause.text});
    }
    return topics;
}

std::string folded(const std::string& name) {
    return boost::replace_all_copy(boost::to_lower_copy(name), "-", "_");
}

}  // namespace

std::vector<Topic> all_topics(const Catalogue& catalogue) {
    const json::value schema = scenario_schema(catalogue);
    std::vector<Setting> settings;
    add_settings(settings, Kind::check, check_texts, schema, "checks.");
    add_settings(settings, Kind::fault, fault_texts, schema, "faults.");
    add_settings(settings, Kind::key, key_texts, schema, "");
    std::map<std::string, json::value> shapes;
    for (const auto& setting : settings) {
        if (setting.kind == Kind::key) shapes[setting.name] = keys_of(*setting.schema);
    }
    std::vector<Topic> topics;
    topics.reserve(settings.size());
    for (const auto& setting : settings) topics.push_back(topic_for(setting, settings, shapes));
    topics.append_range(rule_topics());
    topics.append_range(cause_topics());
    return topics;
}

namespace {

/// A key within a key has no topic of its own. `wanted` is the end of its path, such as http.headers.
std::vector<Topic> topics_with_key(const std::string& wanted, const std::vector<Topic>& topics) {
    std::vector<Topic> found;
    for (auto topic : topics) {
        const auto is_another = [&](const Key& key) {
            auto path = folded(fmt::format(".{}.{}.", topic.name, key.path));
            boost::replace_all(path, ".name.", ".");
            const auto end = "." + wanted + ".";
            return !path.substr(std::min(path.size(), topic.name.size() + 1)).contains(end) && !end.ends_with(path);
        };
        std::erase_if(topic.keys, is_another);
        if (topic.keys.empty()) continue;
        found.push_back({.kind = topic.kind,
                         .name = topic.name,
                         .summary = topic.summary,
                         .keys = topic.keys,
                         .pages = topic.pages});
    }
    return found;
}

}  // namespace

std::vector<Topic> topics_named(const std::string& name, const std::vector<Topic>& topics) {
    // Any more, and the whole list serves better.
    constexpr std::size_t most_offered = 20;
    const auto wanted = folded(name);
    std::vector<Topic> found;
    Names all;
    Names containing;
    for (const auto& topic : topics) {
        if (folded(topic.name) == wanted) found.push_back(topic);
        if (folded(topic.name).contains(wanted)) containing.push_back(topic.name);
        all.push_back(topic.name);
    }
    if (found.empty()) found = topics_with_key(wanted, topics);
    if (!found.empty()) return found;
    auto advice = suggest(name, containing.empty() ? all : containing);
    if (!advice.ends_with('?') && (containing.empty() || containing.size() > most_offered))
        advice = "`peakproof explain` lists them all";
    throw BadInput(
        fmt::format("there is no check, fault, key, audit rule or cause named '{}'; {}", printable(name), advice));
}

}  // namespace peakproof::reference
