#include "manifests/environment.hpp"

#include <algorithm>
#include <ranges>

#include "manifests/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/yaml_template.hpp"
#include "support/yaml_truth.hpp"

namespace peakproof::manifest {
namespace {

// Linux refuses to start a program with a longer variable.
constexpr std::size_t longest_variable = std::size_t{128} << 10;

Variable setting_in(const Object& holder, const Field& entry, std::string_view section) {
    Variable setting{entry.key(), entry.text(), {holder.kind, holder.name, entry.key()}, entry.where()};
    try {
        if (holder.kind == "Secret" && section == "data") setting.value = from_base64(entry.text());
    } catch (const BadInput&) {
        setting.value.reset();  // A placeholder, or encrypted, as by SOPS.
    }
    return setting;
}

// A chart with nothing to put in a Secret writes an empty `data`. One that is to be filled in the cluster has no
// `data` at all, or an annotation for the controller that fills it.
// Beside a ConfigMap of settings it is only the place for logins, unless its name speaks of a database.
bool is_filled_later(const Object& secret, bool has_settings_beside) {
    if (!secret.root["data"].items().empty() || !secret.root["stringData"].items().empty()) return false;
    const auto is_section = [](const Field& field) { return one_of(field.key(), {"data", "stringData"}); };
    const auto names_filler = [](const Field& annotation) {
        return Name(annotation.key()).contains({"replicat", "reflect", "vault", "secret", "generat"});
    };
    const auto& file = secret.root.where().file;
    const bool is_from_chart = file && file->contains("templates/");
    const bool needs_nothing = is_from_chart || (has_settings_beside && !Name(secret.name).is_about_sql());
    return (!needs_nothing && std::ranges::none_of(secret.root.items(), is_section)) ||
           std::ranges::any_of(secret.root.at("metadata.annotations").items(), names_filler);
}

class EnvironmentReader {
public:
    EnvironmentReader(Container& container, const std::string& name_space, const Inventory& inventory)
        : container_(container), name_space_(name_space), inventory_(inventory) {}

    void add_source(const Field& source, bool has_config_map) {
        // nais writes these as {configmap: NAME} and {secret: NAME}.
        const bool secret = source["secretRef"].given() || source["secret"].given();
        const auto reference = source[secret ? "secretRef" : "configMapRef"];
        const auto name = reference.given() ? reference["name"] : source[secret ? "secret" : "configmap"];
        const Reference from{secret ? "Secret" : "ConfigMap", name.text()};
        const auto* object = inventory_.find(from.kind, name_space_, from.name);
        if (object == nullptr && source.unknown()) return add_template();
        if (object == nullptr && !secret && yaml::is_true(reference["optional"].text())) return;
        if (object == nullptr || (secret && is_filled_later(*object, has_config_map))) {
            container_.unread_env.push_back(from);
            return;
        }
        for (const auto* section : {"data", "stringData"}) {
            if (object->root[section].given() && object->root[section].unknown()) add_template();
        }
        for (auto& variable : stored_settings(*object)) {
            variable.name.insert(0, source["prefix"].text());
            set(std::move(variable));
        }
    }

    void add_variable(const Field& entry) {
        Variable variable{.name = entry["name"].text_or(""), .where = entry.where()};
        const auto from = entry["valueFrom"];
        if (!from.given()) {
            variable.value = expanded(entry["value"]);
            if (auto whole = expanded(entry["value"], true); whole != variable.value)
                variable.with_secrets = std::move(whole);
        } else if (const auto in_secret = from["secretKeyRef"]; in_secret.given()) {
            look_up(variable, "Secret", in_secret);
        } else if (const auto in_map = from["configMapKeyRef"]; in_map.given()) {
            look_up(variable, "ConfigMap", in_map);
        }
        set(std::move(variable));
    }

    void add_template() {
        if (container_.unread_env.empty() || container_.unread_env.back().kind != "template")
            container_.unread_env.push_back({"template", std::string(yaml::unfilled)});
    }

    std::string expanded(const Field& field, bool with_secrets = false) const {
        const auto text = field.text_or("");
        std::string result;
        std::size_t done = 0;
        for (auto open = text.find("$("); open != std::string::npos; open = text.find("$(", done)) {
            const auto close = text.find(')', open);
            if (close == std::string::npos) break;
            const auto value = value_of(text.substr(open + 2, close - open - 2), with_secrets);
            const bool is_escaped = open > done && text[open - 1] == '$';
            result.append(text, done, open - done - (is_escaped ? 1 : 0));
            result += value && !is_escaped ? *value : text.substr(open, close + 1 - open);
            if (result.size() > longest_variable) field.refuse("expands past the limit of 128 KiB");
            done = close + 1;
        }
        return result.append(text, done);
    }

private:
    std::optional<std::string> value_of(const std::string& name, bool with_secrets) const {
        const auto found = container_.env.find(name);
        if (found == container_.env.end()) return {};
        if (with_secrets) return found->second.whole();
        return found->second.is_secret() ? std::nullopt : found->second.value;
    }

    void look_up(Variable& variable, const std::string& kind, const Field& reference) const {
        variable.from = {kind, reference["name"].text(), reference["key"].text()};
        const auto* object = inventory_.find(kind, name_space_, variable.from.name);
        if (object == nullptr) return;
        if (const auto stored = stored_setting(*object, variable.from.key)) {
            variable.value = stored->value;
            variable.where = stored->where;
        }
    }

    void set(Variable variable) {
        if (is_placeholder(variable.name)) return add_template();
        auto& slot = container_.env[variable.name];
        slot = std::move(variable);
    }

    Container& container_;
    const std::string& name_space_;
    const Inventory& inventory_;
};

}  // namespace

std::vector<Variable> stored_settings(const Object& holder) {
    std::vector<Variable> settings;
    for (const auto& entry : holder.root["data"].items()) {
        if (!holder.root["stringData"][entry.key()].given()) settings.push_back(setting_in(holder, entry, "data"));
    }
    for (const auto& entry : holder.root["stringData"].items())
        settings.push_back(setting_in(holder, entry, "stringData"));
    return settings;
}

std::optional<Variable> stored_setting(const Object& holder, const std::string& key) {
    for (const auto* section : {"stringData", "data"}) {
        if (const auto entry = holder.root[section][key]; entry.given()) return setting_in(holder, entry, section);
    }
    return {};
}

void read_environment(Container& container, const Field& spec, const std::string& name_space,
                      const Inventory& inventory) {
    EnvironmentReader reader(container, name_space, inventory);
    if (spec["envFrom"].unknown() || spec["env"].unknown()) reader.add_template();
    const auto sources = spec["envFrom"].items();
    const bool has_config_map =
        std::ranges::any_of(sources, [](const Field& one) { return one["configMapRef"].given(); });
    for (const auto& source : sources) reader.add_source(source, has_config_map);
    for (const auto& entry : spec["env"].items()) reader.add_variable(entry);
    for (const auto* list : {"command", "args"}) {
        for (const auto& word : spec[list].items())
            container.arguments.append_range(pieces_as_written(reader.expanded(word), " \t\n\"'\\"));
    }
    container.words.append_range(std::views::transform(container.arguments, lower));
}

}  // namespace peakproof::manifest
