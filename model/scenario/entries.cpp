#include "model/scenario/entries.hpp"

#include <algorithm>

#include <fmt/ranges.h>

namespace peakproof {
namespace {

struct When {
    std::map<std::string, std::string> replicas;

    void describe(Fields& fields) {
        fields.required("replicas", replicas,
                        "Workload to 'max' (its autoscaler's), 'settled' (scaling is over) or a number of Ready pods.",
                        "workload");
        for (const auto& [workload, count] : replicas) {
            const bool number =
                !count.empty() && count.size() < 7 && count.find_first_not_of("0123456789") == std::string::npos;
            fields.demand(number || count == "max" || count == "settled", "replicas",
                          fmt::format("'{}' is not 'max', 'settled' or a number", count));
        }
    }
};

void describe_shared(Fields& /*fields*/, CheckEntry& /*entry*/) {}

void describe_shared(Fields& fields, FaultEntry& entry) {
    When when;
    fields.optional("at", entry.trigger.at, "Fire this long after the load begins.");
    fields.optional("after", entry.trigger.after, "Fire once this earlier fault is over.", "fault");
    fields.optional("pause", entry.trigger.pause, "How long to wait once `after` is over.");
    fields.demand(!fields.given("pause") || fields.given("after"), "pause", "goes with `after`");
    fields.optional("when", when, "Fire once the cluster is in this state.");
    fields.optional("wait_at_most", entry.trigger.wait_at_most, "How long to wait for `when`. Default: 3m.");
    fields.optional("for", entry.length, "How long the fault lasts.");
    entry.trigger.replicas = when.replicas;
    if (!entry.part) return;
    if (entry.part->needs_length()) {
        fields.demand(entry.length.value_or(0s) >= 1s, "for",
                      fmt::format("{} needs `for`, of at least 1s", entry.type));
    } else {
        fields.demand(!entry.length, "for", fmt::format("{} ends by itself", entry.type));
    }
}

// A common slip is to close the fault's braces too late.
void explain_misplaced_timing(const yaml::Node& settings, Findings& findings) {
    for (const std::string key : {"at", "after", "when", "for"}) {
        if (!settings[key]) continue;
        for (auto& problem : findings.problems) {
            if (problem.where.line == settings[key].where.line &&
                problem.message.starts_with("unknown key '" + key + "'"))
                problem.message = fmt::format("`{0}` goes beside `{1}` and not inside it, as in {{{1}: {{…}}, {0}: …}}",
                                              key, settings.key);
        }
    }
}

template <class Item, class Kind>
void describe_item(Fields& fields, Item& entry, const std::vector<PartType<Kind>>& types) {
    int given = 0;
    for (const auto& type : types) {
        const auto read = [&](const yaml::Node& node, Findings& findings) {
            std::shared_ptr<Kind> part = type.make();
            Fields::read(node, findings, [&](Fields& inner) { part->describe(inner); });
            if constexpr (std::same_as<Item, FaultEntry>) explain_misplaced_timing(node, findings);
            entry.type = type.name;
            entry.part = std::move(part);
            ++given;
        };
        fields.custom(type.name, type.summary, read,
                      [&] { return Fields::schema([&](Fields& inner) { type.make()->describe(inner); }); });
    }
    fields.optional("name", entry.name, "A name for reports and for `after`. Default: the type.");
    describe_shared(fields, entry);
    fields.demand(given == 1, "",
                  fmt::format("each item takes exactly one {}; `peakproof explain` lists them",
                              std::same_as<Item, CheckEntry> ? "check" : "fault"));
}

template <class Item, class Kind>
void read_items(const yaml::Node& list, Findings& findings, std::vector<Item>& entries,
                const std::vector<PartType<Kind>>& types) {
    if (list && list.kind != yaml::Node::Kind::sequence)
        return findings.add(list.where, list.key + ": expected a list");
    std::map<std::string, int> unnamed;
    std::set<std::string> taken;
    for (const auto& node : list.children) {
        Item entry;
        entry.where = node.where;
        Fields::read(node, findings, [&](Fields& fields) { describe_item(fields, entry, types); });
        if (!entry.part) continue;
        if (entry.name.empty()) {
            const int repeat = ++unnamed[entry.type];
            entry.name = repeat == 1 ? entry.type : fmt::format("{}-{}", entry.type, repeat);
        }
        if (!taken.insert(entry.name).second)
            findings.add(node.where, fmt::format("the name '{}' is taken", entry.name));
        entries.push_back(std::move(entry));
    }
}

template <class Item, class Kind>
void describe_list(Fields& fields, std::string_view key, std::string_view help, std::vector<Item>& entries,
                   const std::vector<PartType<Kind>>& types) {
    const auto read = [&](const yaml::Node& list, Findings& findings) { read_items(list, findings, entries, types); };
    fields.custom(key, help, read, [&] {
        Item entry;
        return json::object{{"type", "array"},
                            {"items", Fields::schema([&](Fields& inner) { describe_item(inner, entry, types); })}};
    });
}

}  // namespace

void describe_entries(Fields& fields, Scenario& scenario, const Catalogue& catalogue) {
    describe_list(fields, "faults", "What goes wrong during the load, and when.", scenario.faults, catalogue.faults);
    describe_list(fields, "checks", "What must hold for a GO.", scenario.checks, catalogue.checks);
}

}  // namespace peakproof
