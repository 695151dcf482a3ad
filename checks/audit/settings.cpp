#include "checks/audit/settings.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace peakproof::audit {

std::vector<Variable> settings_of(const Container& container) {
    std::vector<Variable> settings;
    auto words = container.words;
    for (const auto& [name, variable] : container.env) {
        settings.push_back(variable);
        if (!variable.is_secret() && Name(name).ends_with({"opts", "options", "cmdargs"}))
            words.append_range(pieces(variable.value.value_or(""), " \n"));
    }
    for (std::size_t index = 0; index < words.size(); ++index) {
        const auto& word = words[index];
        if (word.contains("://") && !word.starts_with('-'))
            settings.push_back({"an argument", word, {}, container.where});
        if (!word.starts_with('-') || (word == "-c" && index > 0 && words[index - 1].ends_with("sh"))) continue;
        if (word.size() > 2 && word[1] != '-' && whole_number(word.substr(2))) {  // As in "-w4".
            settings.push_back({word.substr(0, 2), word.substr(2), {}, container.where});
            continue;
        }
        const auto equals = word.find('=');
        auto name = word.substr(0, equals);
        if (name.starts_with("-d") && name.contains('.')) name.erase(0, 2);
        const auto next = index + 1 < words.size() ? words[index + 1] : "";
        settings.push_back({name, equals != std::string::npos ? word.substr(equals + 1) : next, {}, container.where});
    }
    return settings;
}

Figure figure_from(const Variable& variable) {
    const auto unknown = [&](std::string_view why) {
        return Figure{{}, Origin::unknown, fmt::format("{} {}", variable.name, why), variable.where};
    };
    if (!variable.value)
        return unknown(variable.from.kind.empty() ? "is set as the pod starts" : "is in " + variable.from.title());
    if (is_placeholder(*variable.value)) return unknown("is a placeholder");
    if (*variable.value == "-1") return unknown("lifts the limit");
    const auto count = whole_number(*variable.value);
    return count ? Figure{count, Origin::stated, variable.name, variable.where} : unknown("is not a whole number");
}

const Variable* variable_ending(const Container& container, Words endings) {
    for (const auto& [name, variable] : container.env) {
        if (Name(name).ends_with(endings)) return &variable;
    }
    return nullptr;
}

bool runs(const Container& container, Words programs) {
    return std::ranges::any_of(container.words,
                               [&](const std::string& word) { return Name(word).ends_with(programs); });
}

bool is_pool_variable(const std::string& name_text) {
    const Name name(name_text);
    if (name.is({"poolsize", "maxpoolsize", "maximumpoolsize", "poolmax", "poolmaxsize", "connectionpoolsize"}))
        return true;
    return name.is_about_sql() && !name.has_word({"min", "minimum", "idle", "initial", "thread", "use", "enable"}) &&
           !name.contains({"minpool", "initialpool"}) &&
           name.ends_with({"pool", "poolsize", "poolmax", "poolmaxsize", "poolsizemax", "poollimit", "maxconn",
                           "maxconns", "maxconnections", "maxopen", "maxopenconns", "maxopenconnections",
                           "connectionlimit", "jdbcmaxsize", "maxactive"});
}

}  // namespace peakproof::audit
