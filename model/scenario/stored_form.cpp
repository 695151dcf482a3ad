#include "model/scenario/stored_form.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace peakproof {
namespace {

using yaml::Node;

bool holds_secrets(std::string_view key) {
    static constexpr std::array<std::string_view, 5> payloads{"headers", "body", "data", "init", "sasl.jaas.config"};
    return looks_secret(key) || std::ranges::contains(payloads, key);
}

class Scrubber {
public:
    Scrubber(const Params& params, Secrets& secrets)
        : lookup_(params_and_environment(params, secrets)), secrets_(secrets) {}

    void scrub_document(Node& written, Node& resolved) {
        for (auto&& [source, section] : std::views::zip(written.children, resolved.children)) {
            // Only how to reach something can be secret, and not the user's own name for it, such as "auth".
            const bool named = section.key == "load" || section.key == "databases";
            scrub(source, section, named ? 2 : (section.key == "kafka" || section.key == "patches" ? 1 : never), false);
        }
    }

private:
    static constexpr int never = 1000;

    void scrub(Node& written, Node& resolved, int levels_to_settings, bool hidden) {
        hidden = hidden || (levels_to_settings <= 0 && holds_secrets(resolved.key));
        if (resolved.kind == Node::Kind::scalar) return scrub_scalar(written, resolved, hidden);
        for (auto&& [source, child] : std::views::zip(written.children, resolved.children)) {
            const bool secret_variable = child.key == "value" && looks_secret(resolved["name"].text);
            if (secret_variable) secrets_.add(child.text);
            scrub(source, child, levels_to_settings - 1, hidden || secret_variable);
        }
    }

    void scrub_scalar(Node& written, Node& resolved, bool hidden) {
        if (hidden && looks_secret(resolved.key)) secrets_.add(resolved.text);
        std::string safe = hidden ? std::string(redacted) : without_credentials(resolved.text, &secrets_);
        bool params_only = true;
        if (written.kind == Node::Kind::scalar) {
            expand_text(
                written.text,
                [&](const std::string& name) {
                    const auto value = lookup_(name);
                    if (!value) return value;
                    params_only = params_only && !name.starts_with("env:");
                    if (hidden || looks_secret(name) || in_query(safe, *value)) {
                        secrets_.add(*value);
                        safe = secrets_.blank_out(safe);
                    }
                    return value;
                },
                true);
        }
        // A param stays a param, so that `judge --set` can change it.
        if (safe != resolved.text || !params_only || written.kind != Node::Kind::scalar) {
            written = resolved;
            written.text = escaped(safe);
        }
        resolved.text = std::move(safe);
    }

    static bool in_query(const std::string& text, const std::string& value) {
        return text.contains("://") && text.find(value, text.find('?')) != std::string::npos;
    }

    static std::string escaped(const std::string& text) {
        return expand_text(text, [](const std::string& name) { return "$${" + name + "}"; });
    }

    Lookup lookup_;
    Secrets& secrets_;
};

Params scrubbed(Params values, Secrets& secrets) {
    for (auto& [name, value] : values) {
        const bool hidden = looks_secret(name) || name.contains(".headers.") || name.ends_with(".body");
        if (hidden) secrets.add(value);
        value = hidden ? std::string(redacted) : secrets.blank_out(without_credentials(value, &secrets));
    }
    return values;
}

}  // namespace

json::value as_written(Node node) {
    [](this auto&& quote, Node& each) -> void {
        each.quoted = true;
        for (auto& child : each.children) quote(child);
    }(node);
    return yaml::to_json(node);
}

StoredScenario stored_form(const Node& written, const Node& resolved, const Params& params, const std::string& variant,
                           const Overrides& overrides, Secrets& secrets) {
    Node source = written;
    Node safe = resolved;
    Scrubber(params, secrets).scrub_document(source, safe);
    return {.source = as_written(source),
            .variant = variant,
            .overrides = scrubbed(overrides, secrets),
            .params = scrubbed(params, secrets),
            .resolved = as_written(safe)};
}

}  // namespace peakproof
