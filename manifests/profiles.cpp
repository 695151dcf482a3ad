#include "manifests/profiles.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "manifests/container_settings.hpp"
#include "manifests/file_settings.hpp"
#include "support/text.hpp"

namespace peakproof::manifest {
namespace {

/// A file, or one document of a file.
struct Layer {
    std::string profile;  ///< Empty for what holds in all.
    std::vector<Variable> settings;
};

std::string value_of(const std::vector<Variable>& settings, Words names) {
    const auto found =
        std::ranges::find_last_if(settings, [&](const Variable& one) { return Name(one.name).is(names); });
    return found.empty() ? "" : lower(found.front().value.value_or("__unknown__"));
}

/// The "prod" of application-prod.yml or appsettings.Prod.json, which may be empty. Unset for any other file.
std::optional<std::string> profile_of_file(const std::string& name) {
    const auto stem = lower(name.substr(0, name.rfind('.')));
    for (const std::string_view start : {"application-", "appsettings."}) {
        if (stem == start.substr(0, start.size() - 1)) return "";
        if (stem.starts_with(start)) return stem.substr(start.size());
    }
    return {};
}

void add_layers(Variable file, const std::string& profile, std::vector<Layer>& layers) {
    std::vector<std::string> documents(1);
    for (const auto& line : split(*file.value, '\n')) {
        if (one_of(trim(line), {"---", "#---"})) {
            documents.emplace_back();
        } else {
            documents.back() += line + '\n';
        }
    }
    for (auto& text : documents) {
        file.value = std::move(text);
        auto settings = settings_in_file(file);
        const auto own = value_of(settings, {"springconfigactivateonprofile", "springprofiles"});
        layers.push_back({own.empty() ? profile : own, std::move(settings)});
    }
}

std::string active_profiles(const std::vector<Variable>& given, const std::vector<Layer>& layers) {
    auto active = value_of(given, {"springprofilesactive", "aspnetcoreenvironment", "dotnetenvironment"});
    for (const auto& layer : layers) {
        if (active.empty() && layer.profile.empty()) active = value_of(layer.settings, {"springprofilesactive"});
    }
    return is_placeholder(active) ? "" : active;
}

std::vector<Variable> laid_over_each_other(std::vector<Layer> layers, const std::vector<std::string>& active) {
    // Of two active profiles, the later has the last word.
    std::ranges::stable_sort(layers, {}, [&](const Layer& layer) {
        return layer.profile.empty() ? -1 : std::ranges::find(active, layer.profile) - active.begin();
    });
    std::vector<Variable> settings;
    std::map<std::string, std::size_t> places;
    for (auto& [profile, own] : layers) {
        const bool is_sure = profile.empty() || std::ranges::contains(active, profile);
        const bool is_expression = profile.find_first_of("!&|,") != std::string::npos;
        const bool is_for_developers = one_of(profile, {"dev", "development", "local", "test"});
        if (!is_sure && !is_expression && (!active.empty() || is_for_developers)) continue;
        const auto earlier = places;  // A list gives one name several values.
        for (auto& setting : own) {
            const auto name = Name(setting.name).joined();
            if (const auto place = earlier.find(name); place != earlier.end()) {
                if (!is_sure && setting.value != settings[place->second].value) setting.value = "__unknown__";
                settings[place->second] = std::move(setting);
            } else {
                places[name] = settings.size();
                settings.push_back(std::move(setting));
            }
        }
    }
    return settings;
}

void keep_section(std::vector<Variable>& settings, const std::string& section) {
    const auto is_in_it = [&](const Variable& setting) { return setting.name.starts_with(section + "."); };
    if (std::ranges::any_of(settings, is_in_it)) std::erase_if(settings, std::not_fn(is_in_it));
}

}  // namespace

std::vector<Variable> file_settings_in_force(const Container& container) {
    const auto given = container.files.empty() ? std::vector<Variable>() : settings_of(container);
    std::vector<Variable> settings;
    std::vector<Layer> layers;
    for (const auto& file : container.files) {
        if (const auto profile = profile_of_file(file.name)) {
            add_layers(file, *profile, layers);
            continue;
        }
        auto own = settings_in_file(file);
        if (file.name.starts_with("database.y")) keep_section(own, value_of(given, {"railsenv"}));
        settings.append_range(std::views::as_rvalue(own));
    }
    const auto active = pieces(active_profiles(given, layers), ", ");
    settings.append_range(laid_over_each_other(std::move(layers), active));
    for (const auto& [name, variable] : container.env) {
        if (holds_a_file(variable)) settings.append_range(settings_in_file(variable));
    }
    return settings;
}

}  // namespace peakproof::manifest
