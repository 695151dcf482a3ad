#include "model/scenario/stored_form.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include <boost/crc.hpp>
#include <fmt/ranges.h>

#include "model/scenario/database_engine.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/stored_scenario.hpp"
#include "model/scenario/stored_texts.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using yaml::Node;

// The reader takes a line of at most 64 MiB, and the header is one.
constexpr std::size_t largest_stored_scenario = std::size_t{48} << 20;

/// One scalar of the scenario.
struct StoredValue {
    Node* source;  ///< As written, until it is replaced by what is stored.
    Node* shown;   ///< Resolved, likewise.
    TextKind kind;
    std::string text;
    std::vector<std::string> placeholders;

    bool whole() const { return text == shown->text; }
};

std::vector<std::string> placeholders_in(const Node& written) {
    std::vector<std::string> names;
    const auto note = [&](const std::string& name) {
        names.push_back(name);
        return std::nullopt;
    };
    expand_text(written.text, note, true);
    return names;
}

/// An item of `args` goes by the flag before it, and a variable's value by its name.
std::string_view name_of_child(const Node& parent, std::size_t index) {
    const auto& child = parent.children[index];
    if (parent.kind == Node::Kind::map) return child.key == "value" && parent["name"] ? parent["name"].text : child.key;
    const bool follows_flag =
        index > 0 && parent.children[index - 1].text.starts_with('-') && !parent.children[index - 1].text.contains('=');
    return follows_flag ? parent.children[index - 1].text : parent.key;
}

// A file of thousands of rows would drown a report. The checksum lets `compare` see that it changed.
std::string recording_in_brief(const std::string& rows) {
    boost::crc_32_type checksum;
    checksum.process_bytes(rows.data(), rows.size());
    return fmt::format("{}, checksum {:08x}", counted(std::ranges::count(rows, '\n'), "sample"), checksum.checksum());
}

class SafePart {
public:
    SafePart(const SettledScenario& settled, const Catalogue& catalogue, Secrets& secrets, Findings& findings)
        : settled_(settled),
          source_(settled.written),
          shown_(settled.resolved),
          secrets_(secrets),
          findings_(findings) {
        const auto scenario = parse_scenario(shown_, catalogue, reading_, Reading::to_judge);
        for (const auto& [name, database] : scenario.databases) {
            if (engine_of(database) != DatabaseEngine::postgres) texts_.expect_mysql();
        }
        visit(source_, shown_, "", false);
    }

    StoredScenario take() {
        StoredScenario stored{.variant = settled_.variant, .form = current_stored_form};
        for (const auto& [name, value] : settled_.params) stored.params[name] = stored_param(name, value);
        for (const auto& [key, value] : settled_.overrides)
            stored.overrides[key] = stored.params.contains(key) ? stored.params.at(key) : stored_override(key, value);
        // A param stays a param, so that `judge --set` can change it, unless some use of it cannot follow.
        std::set<std::string> fixed;
        for (const auto& value : values_) {
            if (!value.whole()) fixed.insert_range(value.placeholders);
        }
        const auto can_stay = [&](const std::string& name) {
            return stored.params.contains(name) && !fixed.contains(name);
        };
        for (const auto& value : values_) {
            if (value.placeholders.empty() || !std::ranges::all_of(value.placeholders, can_stay)) {
                *value.source = {
                    .kind = Node::Kind::scalar, .key = value.source->key, .text = escape_placeholders(value.text)};
            }
            value.shown->text = value.kind == TextKind::recording ? recording_in_brief(value.text) : value.text;
        }
        stored.source = as_written(source_);
        stored.resolved = as_written(shown_);
        return stored;
    }

private:
    void visit(Node& source, Node& shown, std::string_view name, bool in_secret) {
        if (shown.kind == Node::Kind::scalar) return add(source, shown, in_secret ? "secret" : name);
        in_secret = in_secret || shown["object"].text.starts_with("Secret/");
        const bool is_map = shown.kind == Node::Kind::map;
        for (std::size_t index = 0; index < shown.children.size(); ++index) {
            if (is_map) keys_.push_back(shown.children[index].key);
            visit(source.children.at(index), shown.children[index], name_of_child(shown, index), in_secret);
            if (is_map) keys_.pop_back();
        }
    }

    TextKind kind_of(const Node& scalar) const {
        static constexpr std::array<std::string_view, 8> safe_types{"",      "database", "redis",   "load",
                                                                    "fault", "workload", "service", "job"};
        const auto typed = reading_.typed.find(&scalar);
        const bool safe = typed != reading_.typed.end() && std::ranges::contains(safe_types, typed->second);
        return safe ? TextKind::name : text_kind_at(keys_);
    }

    void add(Node& source, Node& shown, std::string_view name) {
        const auto kind = kind_of(shown);
        const auto& value =
            values_.emplace_back(&source, &shown, kind, texts_.stored(kind, name, shown.text), placeholders_in(source));
        const bool in_check = keys_.front() == "checks";
        if (in_check && kind == TextKind::undeclared)
            findings_.add(shown.where, fmt::format("{} cannot be stored, as stored_texts.cpp does not declare it",
                                                   fmt::join(keys_, ".")));
        const bool is_login = kind == TextKind::setting || kind == TextKind::certificate;
        const bool is_identity = (in_check && !is_login) ||
                                 (kind == TextKind::name && (keys_.front() == "load" || keys_.front() == "faults"));
        if (is_identity && shown.text.contains("${secret:"))
            findings_.add(shown.where,
                          fmt::format("{}: judging needs this, so it cannot come from a Secret", keys_.back()));
        if (!value.whole()) note_placeholders(value);
    }

    // People reach for a placeholder to keep a secret out of the file. But in a patch, or in a query, a param is
    // more often the word that a variant changes.
    void note_placeholders(const StoredValue& value) {
        const bool plain_params =
            value.kind == TextKind::setting || value.kind == TextKind::sql || value.kind == TextKind::promql;
        for (const auto& name : value.placeholders) {
            const auto filled = params_and_environment(settled_.params, secrets_)(name).value_or("");
            if (value.text.contains(filled) || is_plain_figure(filled)) continue;
            if (name.starts_with("env:") || !plain_params) secrets_.add(filled);
        }
    }

    std::string stored_param(const std::string& name, const std::string& text) {
        auto uses = values_ | std::views::filter([&](const StoredValue& value) {
                        return std::ranges::contains(value.placeholders, name);
                    });
        if (std::ranges::any_of(uses, &StoredValue::whole)) return text;
        // Such as the host of a URL. One that only the manifests use is the application's own setting.
        const auto is_seen = [&](const StoredValue& value) { return value.text.contains(text); };
        const bool seen = !looks_secret(name) && std::ranges::all_of(uses, is_seen) && secrets_.blank_out(text) == text;
        if (seen && !uses.empty()) return text;
        return texts_.stored(uses.empty() ? TextKind::setting : TextKind::undeclared, name, text);
    }

    std::string stored_override(const std::string& key, const std::string& text) {
        const auto set_here = std::ranges::find_if(values_, [&](const StoredValue& value) {
            const auto& file = value.source->where.file;
            return file && *file == "--set " + key;
        });
        // `null` takes a key away, and so leaves no value behind.
        if (set_here == values_.end()) return text == "null" ? text : texts_.stored(TextKind::undeclared, key, text);
        if (set_here->kind == TextKind::recording) return recording_in_brief(set_here->text);
        return set_here->whole() ? text : set_here->text;
    }

    SettledScenario settled_;
    Node source_;
    Node shown_;
    Secrets& secrets_;
    Findings& findings_;
    Findings reading_;
    TextStore texts_{secrets_};
    std::vector<std::string> keys_;
    std::vector<StoredValue> values_;
};

}  // namespace

json::value as_written(Node node) {
    [](this auto&& quote, Node& each) -> void {
        each.quoted = true;
        for (auto& child : each.children) quote(child);
    }(node);
    return yaml::to_json(node);
}

std::string escape_placeholders(const std::string& text) {
    return expand_text(text, [](const std::string& name) { return "$${" + name + "}"; });
}

StoredScenario safe_part(const SettledScenario& settled, const Catalogue& catalogue, Secrets& secrets,
                         Findings& findings) {
    return SafePart(settled, catalogue, secrets, findings).take();
}

StoredScenario stored_form(const SettledScenario& settled, const Catalogue& catalogue, Secrets& secrets) {
    Findings findings;
    auto stored = safe_part(settled, catalogue, secrets, findings);
    findings.throw_if_any();
    if (json::serialize(stored.source).size() > largest_stored_scenario)
        throw BadInput(fmt::format("{}: it is too large for a history; thin out its `replay` files",
                                   settled.written.where.to_string()));
    reread_scenario(stored, {}, catalogue);
    return stored;
}

}  // namespace peakproof
