#include "support/fields.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {
namespace {

using Kind = yaml::Node::Kind;

void parse_into(const std::string& text, std::string& target) {
    target = text;
}
void parse_into(const std::string& text, std::int64_t& target) {
    target = parse_count(text);
}
void parse_into(const std::string& text, double& target) {
    target = parse_number(text);
}
void parse_into(const std::string& text, Duration& target) {
    target = parse_duration(text);
}
void parse_into(const std::string& text, Rate& target) {
    target = parse_rate(text);
}
void parse_into(const std::string& text, Share& target) {
    target = parse_share(text);
}

void parse_into(const std::string& text, bool& target) {
    const auto value = yaml::to_json({.kind = Kind::scalar, .text = text});
    if (!value.is_bool()) throw BadInput(fmt::format("'{}' is not true or false", text));
    target = value.get_bool();
}

std::string about(const yaml::Node& node, std::string_view message) {
    return node.key.empty() ? std::string(message) : fmt::format("{}: {}", node.key, message);
}

}  // namespace

void Findings::throw_if_any() const {
    if (problems.empty()) return;
    auto sorted = problems;
    std::ranges::stable_sort(sorted, {}, [](const Problem& problem) {
        return std::pair(problem.where.file ? *problem.where.file : "", problem.where.line);
    });
    std::vector<std::string> lines;
    lines.reserve(sorted.size());
    for (const auto& problem : sorted)
        lines.push_back(fmt::format("{}: {}", problem.where.to_string(), problem.message));
    lines.erase(std::ranges::unique(lines).begin(), lines.end());
    throw BadInput(fmt::to_string(fmt::join(lines, "\n")));
}

void Fields::read(const yaml::Node& node, Findings& findings, const std::function<void(Fields&)>& describe) {
    if (node && !expect(node, findings, Kind::map)) return;
    Fields fields;
    fields.node_ = &node;
    fields.findings_ = &findings;
    fields.earlier_problems_ = findings.problems.size();
    describe(fields);
    for (const auto& child : node.children) {
        if (std::ranges::contains(fields.known_, child.key)) continue;
        findings.add(child.where, fmt::format("unknown key '{}'; {}", child.key, suggest(child.key, fields.known_)));
    }
}

json::object Fields::schema(const std::function<void(Fields&)>& describe) {
    Fields fields;
    describe(fields);
    return {{"type", "object"},
            {"properties", fields.properties_},
            {"required", fields.needed_},
            {"additionalProperties", false}};
}

void Fields::custom(std::string_view key, std::string_view help,
                    const std::function<void(const yaml::Node&, Findings&)>& reader,
                    const std::function<json::object()>& make_schema) {
    if (node_ == nullptr) {
        publish(key, make_schema(), help, false);
    } else if (const auto* value = take(key, help, {}, false)) {
        reader(*value, *findings_);
    }
}

void Fields::demand(bool holds, std::string_view key, std::string_view message) {
    if (holds || node_ == nullptr || findings_->problems.size() > earlier_problems_ + broken_rules_) return;
    const auto& culprit = given(key) ? (*node_)[key] : *node_;
    findings_->add(culprit.where, about(culprit, message));
    ++broken_rules_;
}

bool Fields::given(std::string_view key) const {
    return node_ != nullptr && std::ranges::contains(node_->children, key, &yaml::Node::key);
}

const yaml::Node* Fields::take(std::string_view key, std::string_view help, std::string_view refers_to, bool needed) {
    known_.emplace_back(key);
    if (!given(key)) {
        if (needed) findings_->add(node_->where, about(*node_, fmt::format("'{}' is missing. {}", key, help)));
        return nullptr;
    }
    const auto& value = (*node_)[key];
    if (refers_to.empty()) return &value;
    // A scalar names one thing; a list names its items; a map names its keys.
    const auto refer = [&](const yaml::Node& node, bool by_key) {
        findings_->references.push_back({std::string(refers_to), by_key ? node.key : node.text, node.where});
        if (!by_key) findings_->typed[&node] = refers_to;
    };
    if (value.kind == Kind::scalar) refer(value, false);
    for (const auto& child : value.children) refer(child, value.kind == Kind::map);
    return &value;
}

void Fields::publish(std::string_view key, json::object key_schema, std::string_view help, bool needed) {
    key_schema["description"] = help;
    properties_[key] = std::move(key_schema);
    if (needed) needed_.emplace_back(key);
}

bool Fields::expect(const yaml::Node& node, Findings& findings, Kind kind) {
    if (node.kind == kind) return true;
    const std::string_view wanted = kind == Kind::map ? "a map of keys and values" : "a single value";
    findings.add(node.where, about(node, fmt::format("expected {}{}", wanted, node ? "" : ", but it is empty")));
    return false;
}

std::optional<std::size_t> Fields::choose(const yaml::Node& node, Findings& findings,
                                          const std::vector<std::string>& choices) {
    if (!expect(node, findings, Kind::scalar)) return std::nullopt;
    findings.typed.try_emplace(&node);
    const auto found = std::ranges::find(choices, node.text);
    if (found != choices.end()) return found - choices.begin();
    findings.add(node.where,
                 about(node, fmt::format("unknown value '{}'; {}", node.text, suggest(node.text, choices))));
    return std::nullopt;
}

template <class T>
void Fields::read_scalar(const yaml::Node& node, Findings& findings, T& target) {
    if (!expect(node, findings, Kind::scalar)) return;
    if (!std::same_as<T, std::string>) findings.typed.try_emplace(&node);
    try {
        parse_into(node.text, target);
    } catch (const BadInput& error) {
        findings.add(node.where, about(node, error.what()));
    }
}

// Any scalar may be quoted or hold a ${param}, so each also admits a string.
template <class T>
json::object Fields::scalar_schema() {
    json::array types{"string"};
    if (std::same_as<T, bool> || std::same_as<T, std::string>) types.emplace_back("boolean");
    if (!std::same_as<T, bool>) types.emplace_back(std::same_as<T, std::int64_t> ? "integer" : "number");
    return {{"type", types}};
}

#define PEAKPROOF_SCALAR_FIELD(T)                                                              \
    template void Fields::read_scalar(const yaml::Node&, Findings&, std::type_identity_t<T>&); \
    template json::object Fields::scalar_schema<T>();
PEAKPROOF_SCALAR_FIELD(std::string)
PEAKPROOF_SCALAR_FIELD(bool)
PEAKPROOF_SCALAR_FIELD(std::int64_t)
PEAKPROOF_SCALAR_FIELD(double)
PEAKPROOF_SCALAR_FIELD(Duration)
PEAKPROOF_SCALAR_FIELD(Rate)
PEAKPROOF_SCALAR_FIELD(Share)

}  // namespace peakproof
