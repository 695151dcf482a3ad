#include "harness/report/reports.hpp"

#include <ranges>

#include <fmt/format.h>

#include "checks/evidence/cost.hpp"
#include "harness/report/forecast_wording.hpp"
#include "harness/report/formats.hpp"
#include "harness/report/headline.hpp"
#include "harness/report/wording.hpp"
#include "model/scenario/namespaces.hpp"

namespace peakproof {
namespace {

// JSON must be valid UTF-8, and `jq -r` prints its strings to a terminal.
json::value all_printable(json::value value) {
    if (value.is_string()) return json::value(printable(value.get_string()));
    if (auto* items = value.if_array()) {
        for (auto& item : *items) item = all_printable(std::move(item));
    }
    if (!value.is_object()) return value;
    json::object members;
    for (auto& member : value.get_object()) members[printable(member.key())] = all_printable(std::move(member.value()));
    return members;
}

json::value setting_json(const std::optional<SettingValue>& value) {
    if (!value) return {};
    if (const auto* length = std::get_if<Duration>(&*value))
        return json::value(fmt::format("{:g}s", to_seconds(*length)));
    return std::visit([](const auto& each) { return to_json(each); }, *value);
}

json::value object_json(const std::optional<ObjectRef>& object) {
    if (!object) return {};
    return json::object{{"kind", text_or_null(object->kind)},
                        {"namespace", text_or_null(object->name_space)},
                        {"name", locate(object->name).name}};
}

json::value stated_at_json(const std::optional<StatedAt>& where) {
    if (!where) return {};
    return json::object{{"key", text_or_null(where->key)},
                        {"file", text_or_null(where->file)},
                        {"line", where->line > 0 ? json::value(where->line) : json::value()}};
}

json::array fixes_json(const std::vector<Fix>& fixes) {
    json::array items;
    for (const auto& fix : fixes) {
        items.push_back(json::object{{"object", object_json(fix.object)},
                                     {"container", text_or_null(fix.container)},
                                     {"setting", to_json(fix.setting)},
                                     {"stated_at", stated_at_json(fix.stated_at)},
                                     {"from", setting_json(fix.from)},
                                     {"to", setting_json(fix.to)},
                                     {"bound", fix.to ? to_json(fix.bound) : json::value()},
                                     {"words", fix.words()}});
    }
    return items;
}

json::value exposure_json(const std::optional<Exposure>& exposure) {
    if (!exposure) return {};
    return json::object{{"tried", exposure->tried}, {"needed", exposure->needed}, {"words", exposure->words()}};
}

json::object check_json(const History& history, const CheckResult& check) {
    return {{"name", check.name},
            {"type", check.type},
            {"status", name_of(check.status)},
            {"cause", text_or_null(check.cause)},
            {"summary", text_or_null(check.summary)},
            {"details", to_json(check.details)},
            {"fix", text_or_null(check.fix)},
            {"at_s", check.when ? offset_json(history, check.when->from) : json::value()},
            {"waived", check.waived},
            {"waiver", to_json(check.waiver)},
            {"evidence", check.evidence},
            {"fixes", fixes_json(check.fixes)},
            {"exposure", exposure_json(check.exposure)},
            {"not_shown", to_json(check.not_shown)},
            {"sources", to_json(check.sources | std::views::transform(&SourceId::name))}};
}

json::object load_json(const LoadResult& load) {
    const auto& total = load.total;
    return {{"name", load.name},
            {"scheduled", total.scheduled},
            {"sent", total.sent},
            {"ok", total.ok},
            {"failed", total.failed},
            {"errors", to_json(total.errors)},
            {"latency_ms", percentiles_json(total.latency)}};
}

json::object verdict_json(const Run& run, const Verdict& verdict, const Cost& cost) {
    json::array checks;
    json::array faults;
    json::array loads;
    for (const auto& check : verdict.checks) checks.push_back(check_json(run.history, check));
    for (const auto& load : verdict.load) loads.push_back(load_json(load));
    for (const auto& fault : verdict.faults) {
        faults.push_back(json::object{{"name", fault.name},
                                      {"type", fault.type},
                                      {"applied", fault.applied.has_value()},
                                      {"observed", fault.observed.has_value()},
                                      {"reverted", fault.reverted.has_value()}});
    }
    const auto& stored = run.history.header.scenario;
    const auto& models = run.history.all<ScaleModel>();
    json::object document{{"format", 1},
                          {"verdict", decision_code(verdict.decision)},
                          {"headline", report::headline(run, verdict).lead},
                          {"scenario", run.scenario.name},
                          {"variant", text_or_null(stored.variant)},
                          {"overrides", to_json(stored.overrides)},
                          {"cluster", text_or_null(report::place(run.history))},
                          {"differences", to_json(report::differences(run.history))},
                          {"scale_model", models.empty() ? json::value() : to_json<ScaleModel>(models.back())},
                          {"not_shown", to_json(verdict.not_shown)},
                          {"outside_hosts", to_json(verdict.outside_hosts)},
                          {"checks", checks},
                          {"faults", faults},
                          {"load", loads},
                          {"cost", to_json(cost)}};
    if (const auto* forecast = report::forecast_in(run.history)) {
        document["forecast"] = true;
        document["needs"] = to_json(forecast->needs);
        document["assumed"] = to_json(forecast->assumed);
        document["gives_way"] = to_json(forecast->gives_way);
        document["worst"] = to_json(forecast->worst);
    }
    return document;
}

}  // namespace

void write_reports(const Run& run, const Verdict& verdict, const fs::path& folder, const std::string& suffix,
                   const Comparison* baseline) {
    const auto cost = cost_of(run, verdict);
    const report::Contents contents{report::rehearsal_facts(run, verdict),
                                    report::finding_sections(run, verdict, cost, baseline),
                                    report::trust_sections(run, verdict)};
    write_file(folder / ("verdict" + suffix + ".json"), pretty(all_printable(verdict_json(run, verdict, cost))));
    write_file(folder / ("junit" + suffix + ".xml"), report::junit(run, verdict));
    write_file(folder / ("report" + suffix + ".md"), report::markdown(run, verdict, contents));
    write_file(folder / ("report" + suffix + ".html"), report::html_page(run, verdict, contents, baseline));
}

}  // namespace peakproof
