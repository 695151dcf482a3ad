#include "manifests/environment.hpp"

#include "manifests/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/yaml_template.hpp"

namespace peakproof::manifest {
namespace {

// Linux refuses to start a program with a longer variable.
constexpr std::size_t longest_variable = std::size_t{128} << 10;

class EnvironmentReader {
public:
    EnvironmentReader(Container& container, const std::string& name_space, const Inventory& inventory)
        : container_(container), name_space_(name_space), inventory_(inventory) {}

    void add_source(const Field& source) {
        // nais writes these as {configmap: NAME} and {secret: NAME}.
        const bool secret = source["secretRef"].given() || source["secret"].given();
        const auto reference = source[secret ? "secretRef" : "configMapRef"];
        const auto name = reference.given() ? reference["name"] : source[secret ? "secret" : "configmap"];
        const Reference from{secret ? "Secret" : "ConfigMap", name.text()};
        const auto* object = inventory_.find(from.kind, name_space_, from.name);
        if (object == nullptr && source.unknown()) return add_template();
        if (object == nullptr && !secret && reference["optional"].text() == "true") return;
        // Secrets are kept out of manifests, or left empty there for something else to fill.
        const auto is_empty = [&](const char* section) { return object->root[section].items().empty(); };
        if (object == nullptr || (secret && is_empty("data") && is_empty("stringData"))) {
            container_.unread_env.push_back(from);
            return;
        }
        for (const auto* section : {"data", "stringData"}) {
            if (object->root[section].given() && object->root[section].unknown()) add_template();
            for (const auto& entry : object->root[section].items())
                set({source["prefix"].text() + entry.key(),
                     stored_value(*object, entry, section),
                     {from.kind, from.name, entry.key()},
                     entry.where()});
        }
    }

    void add_variable(const Field& entry) {
        Variable variable{.name = entry["name"].text_or(""), .where = entry.where()};
        const auto from = entry["valueFrom"];
        if (!from.given()) {
            variable.value = expanded(entry["value"]);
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

    std::string expanded(const Field& field) const {
        const auto text = field.text_or("");
        std::string result;
        std::size_t done = 0;
        for (auto open = text.find("$("); open != std::string::npos; open = text.find("$(", done)) {
            const auto close = text.find(')', open);
            if (close == std::string::npos) break;
            const auto found = container_.env.find(text.substr(open + 2, close - open - 2));
            const bool known = found != container_.env.end() && found->second.value && !found->second.is_secret();
            result.append(text, done, open - done);
            result += known ? *found->second.value : text.substr(open, close + 1 - open);
            if (result.size() > longest_variable) field.refuse("expands past the limit of 128 KiB");
            done = close + 1;
        }
        return result.append(text, done);
    }

private:
    static std::optional<std::string> stored_value(const Object& object, const Field& entry, std::string_view section) {
        if (object.kind != "Secret" || section != "data") return entry.text();
        try {
            return from_base64(entry.text());
        } catch (const BadInput&) {
            return {};  // A placeholder, or encrypted, as by SOPS.
        }
    }

    void look_up(Variable& variable, const std::string& kind, const Field& reference) const {
        variable.from = {kind, reference["name"].text(), reference["key"].text()};
        const auto* object = inventory_.find(kind, name_space_, variable.from.name);
        if (object == nullptr) return;
        for (const auto* section : {"data", "stringData"}) {
            const auto entry = object->root[section][variable.from.key];
            if (!entry.given()) continue;
            variable.value = stored_value(*object, entry, section);
            variable.where = entry.where();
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

void read_environment(Container& container, const Field& spec, const std::string& name_space,
                      const Inventory& inventory) {
    EnvironmentReader reader(container, name_space, inventory);
    if (spec["envFrom"].unknown() || spec["env"].unknown()) reader.add_template();
    for (const auto& source : spec["envFrom"].items()) reader.add_source(source);
    for (const auto& entry : spec["env"].items()) reader.add_variable(entry);
    for (const auto* list : {"command", "args"}) {
        for (const auto& word : spec[list].items())
            container.words.append_range(pieces(reader.expanded(word), " \t\n\"'\\"));
    }
}

}  // namespace peakproof::manifest
