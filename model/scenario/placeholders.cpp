#include "model/scenario/placeholders.hpp"

#include <ranges>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace peakproof {

std::string expand_text(std::string_view text, const Lookup& lookup, bool unescape) {
    std::string expanded;
    for (;;) {
        const auto open = text.find("${");
        const auto close = text.find('}', open);
        if (close == std::string_view::npos) return expanded.append(text);
        expanded += text.substr(0, open);
        const auto whole = text.substr(open, close + 1 - open);
        const bool escaped = open > 0 && text[open - 1] == '$';
        if (escaped && whole.starts_with("${secret:")) {
            expanded += whole;  // Secrets are filled last, so it stays escaped until then.
        } else if (escaped && unescape) {
            expanded += whole.substr(1);
        } else {
            expanded += lookup(std::string(whole.substr(2, whole.size() - 3))).value_or(std::string(whole));
        }
        if (expanded.size() > largest_input_bytes) throw BadInput("the value expands past the limit of 64 MiB");
        text.remove_prefix(close + 1);
    }
}

void expand_tree(yaml::Node& root, const Lookup& lookup, Findings& findings, bool unescape) {
    try {
        root.text = expand_text(root.text, lookup, unescape);
    } catch (const BadInput& error) {
        findings.add(root.where, error.what());
    }
    for (auto& child : root.children) expand_tree(child, lookup, findings, unescape);
}

Lookup params_and_environment(const Params& params, Secrets& secrets) {
    return [&](const std::string& name) {
        std::optional<std::string> value;
        if (name.starts_with("env:")) {
            value = environment_value(name.substr(4));
            if (!value) throw BadInput(fmt::format("the environment variable {} is not set", name.substr(4)));
        } else if (params.contains(name)) {
            value = params.at(name);
        }
        if (value && looks_secret(name)) secrets.add(*value);
        return value;
    };
}

void fill_placeholders(yaml::Node& root, const Params& params, Secrets& secrets, Findings& findings) {
    const auto known = params_and_environment(params, secrets);
    const auto lookup = [&](const std::string& name) {
        auto value = known(name);
        if (value || name.starts_with("secret:")) return value;
        throw BadInput(fmt::format("unknown param '{}'; {}", name,
                                   suggest(name, std::views::keys(params) | std::ranges::to<std::vector>())));
    };
    expand_tree(root, lookup, findings, true);
}

std::string literal_scalar(const std::string& text) {
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || std::string_view("-_./").contains(static_cast<char>(letter));
    };
    const bool plain =
        !text.empty() && text != "-" && !boost::iequals(text, "null") && std::ranges::all_of(text, is_plain);
    return plain ? text : json::serialize(json::string(boost::replace_all_copy(text, "${", "$${")));
}

}  // namespace peakproof
