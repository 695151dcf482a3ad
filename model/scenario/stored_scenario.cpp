#include "model/scenario/stored_scenario.hpp"

#include <fmt/ranges.h>

#include "model/scenario/first_stored_form.hpp"
#include "model/scenario/scenario_parser.hpp"
#include "model/scenario/stored_form.hpp"
#include "support/error.hpp"

namespace peakproof {
namespace {

using yaml::Node;

/// A stored scenario with some overrides applied.
struct Reread {
    Reread(const StoredScenario& stored, const Overrides& overrides) {
        auto source = stored.source;
        source.as_object()["params"] = to_json(stored.params);
        written = yaml::from_json(source, {std::make_shared<const std::string>("the stored scenario")});
        Findings findings;
        Secrets unused;
        params = settle_params(written, "", overrides, findings);
        resolved = written;
        fill_placeholders(resolved, params, unused, findings);
        findings.throw_if_any();
    }

    json::value without_checks() const {
        auto rest = as_written(resolved);
        rest.as_object().erase("checks");
        return rest;
    }

    Node written;
    Node resolved;
    Params params;
};

void require_only_checks_change(const StoredScenario& stored, const Overrides& overrides) {
    for (const auto& [key, value] : overrides) {
        const bool unused_by_checks = stored.params.contains(key) &&
                                      !json::serialize(value_at(stored.source, "/checks")).contains("${" + key + "}");
        if (unused_by_checks ||
            Reread(stored, {{key, value}}).without_checks() != Reread(stored, {}).without_checks()) {
            throw BadInput(
                fmt::format("--set {}: judging again can change only the checks; run again to change the rest", key));
        }
    }
}

}  // namespace

Scenario reread_scenario(StoredScenario& stored, const Overrides& overrides, const Catalogue& catalogue) {
    if (!stored.source.is_object()) throw BadInput("the history's first line holds no scenario");
    if (stored.form > current_stored_form)
        throw BadInput(fmt::format("a scenario stored in form {} needs a newer peakproof", stored.form));
    const bool older = stored.form < current_stored_form;
    if (older) stored.source = mended_source(stored);
    stored.form = current_stored_form;

    require_only_checks_change(stored, overrides);
    const Reread reread(stored, overrides);
    Findings findings;
    auto scenario = parse_scenario(reread.resolved, catalogue, findings, Reading::to_judge);
    findings.throw_if_any();
    if (!older && overrides.empty()) return scenario;

    // New reports show no more than a new run's would.
    Secrets unused;
    Findings for_a_new_run;
    const auto safe = safe_part({reread.written, reread.resolved, reread.params, stored.variant, overrides}, catalogue,
                                unused, for_a_new_run);
    for (const auto& [key, value] : overrides) {
        if (safe.overrides.at(key) != value)
            throw BadInput(
                fmt::format("--set {}: the run did not ask this query or server; run again to change it", key));
        stored.overrides[key] = value;
    }
    stored.resolved = safe.resolved;
    return scenario;
}

Scenario reread_scenario(History& history, const Overrides& overrides, const Catalogue& catalogue) {
    if (const auto lost = lost_figures(history.header.scenario); !lost.empty()) {
        history.add(history.end(),
                    Gap{SourceId::recorder("cli"),
                        {},
                        fmt::format("{} was taken for a secret, and not stored", fmt::join(lost, ", "))});
    }
    return reread_scenario(history.header.scenario, overrides, catalogue);
}

}  // namespace peakproof
