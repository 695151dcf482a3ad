#include "model/scenario/stored_scenario.hpp"

#include <fmt/format.h>

#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/stored_form.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

using yaml::Node;

json::value without_checks(const Node& resolved) {
    auto rest = as_written(resolved);
    rest.as_object().erase("checks");
    return rest;
}

}  // namespace

Scenario reread_scenario(StoredScenario& stored, const Overrides& overrides, const Catalogue& catalogue) {
    if (!stored.source.is_object()) throw BadInput("the history's first line holds no scenario");
    const yaml::Location where{std::make_shared<const std::string>("the stored scenario")};
    Findings findings;
    Secrets unused;
    const auto resolve = [&](const Overrides& changes) {
        auto source = stored.source;
        source.as_object()["params"] = to_json(stored.params);
        auto root = yaml::from_json(source, where);
        const auto params = settle_params(root, "", changes, findings);
        fill_placeholders(root, params, unused, findings);
        return root;
    };

    const auto original = resolve({});
    for (const auto& [key, value] : overrides) {
        const auto changed = resolve({{key, value}});
        findings.throw_if_any();
        const bool unused_by_checks = stored.params.contains(key) &&
                                      !json::serialize(value_at(stored.source, "/checks")).contains("${" + key + "}");
        if (unused_by_checks || without_checks(changed) != without_checks(original)) {
            throw BadInput(
                fmt::format("--set {}: judging again can change only the checks; run again to change the rest", key));
        }
    }
    const auto root = resolve(overrides);
    auto scenario = parse_scenario(root, catalogue, findings, Reading::lenient);
    findings.throw_if_any();
    for (const auto& [key, value] : overrides) stored.overrides[key] = value;
    stored.resolved = as_written(root);
    return scenario;
}

}  // namespace peakproof
