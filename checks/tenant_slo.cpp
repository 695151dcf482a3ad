#include <fmt/ranges.h>

#include "checks/evidence/evidence.hpp"
#include "checks/http_slo.hpp"
#include "checks/outcome.hpp"

namespace peakproof {
namespace {

class TenantSlo : public Check {
public:
    void describe(Fields& fields) override {
        slo_->describe(fields);
        fields.required("tenants", tenants_, "The tags that must each keep the SLO, whatever the others do.");
        fields.demand(!tenants_.empty(), "tenants", "needs at least one tag");
    }

    void declare(const Scenario& scenario, Needs& needs) const override {
        slo_->declare(scenario, needs);
        // That the others may suffer is the point.
        if (slo_->limits_failures()) needs.judged_loads.insert({slo_->load(), ""});
    }

    std::string question() const override { return "Is each customer served, whatever the others do?"; }

    Outcome judge(Evidence& evidence, Figures& figures) const override {
        std::optional<Outcome> worst;
        // Of those that failed, the one that fared worst; of those that held, the one that was least tested.
        const auto standing = [](const Outcome& outcome, const Figures& shown) {
            const auto* held = std::get_if<Held>(&outcome);
            const auto* result = std::get_if<SloResult>(&shown.exhibit);
            return std::tuple(outcome.gravity(), held != nullptr ? -held->exposure.tried : 0,
                              result != nullptr ? result->worst_share : 0);
        };
        for (const auto& tenant : tenants_) {
            Figures own;
            auto outcome = slo_->judge(evidence, tenant, own);
            outcome.summary() = fmt::format("for {}, {}", tenant, outcome.summary());
            if (worst && standing(outcome, own) <= standing(*worst, figures)) continue;
            worst = std::move(outcome);
            figures = std::move(own);
        }
        const auto loudest = account(evidence, worst->details(), figures);
        if (auto* broken = std::get_if<Broken>(&*worst);
            broken != nullptr && !std::ranges::contains(tenants_, loudest)) {
            broken->cause = "tenant_starved";
            broken->condition = loudest + " sent the most";
            broken->fixes = {
                {.advice = fmt::format("Give each tenant a token bucket, so that {} cannot take all the capacity.",
                                       loudest)}};
        }
        return *worst;
    }

private:
    /// Adds what became of each tenant's work. Returns the tenant that sent the most.
    std::string account(Evidence& evidence, std::vector<std::string>& details, Figures& figures) const {
        std::map<std::string, LoadWindow> totals;
        for (const auto& second : evidence.load(slo_->load()).value_or(std::vector<LoadSecond>())) {
            for (const auto* window : second.windows) {
                if (!window->tag.empty()) totals[window->tag].add(*window);
            }
        }
        json::object tenants;
        for (const auto& [tenant, total] : totals) {
            const auto queued = total.latency.count_above(slo_->latency_limit().value_or(1s));
            const auto dropped = total.failed - total.shed;
            details.push_back(fmt::format("{}: {} accepted, {} rejected, {} dropped; {} queued past the limit.", tenant,
                                          format_count(total.ok), format_count(total.shed), format_count(dropped),
                                          format_count(queued)));
            tenants[tenant] = {
                {"accepted", total.ok}, {"rejected", total.shed}, {"dropped", dropped}, {"queued", queued}};
        }
        figures.evidence["tenants"] = tenants;
        const auto sent = [](const auto& entry) { return entry.second.scheduled; };
        return totals.empty() ? "" : std::ranges::max_element(totals, {}, sent)->first;
    }

    std::unique_ptr<SloJudge> slo_ = make_slo_judge();
    std::vector<std::string> tenants_;
};

}  // namespace

std::unique_ptr<Check> make_tenant_slo() {
    return std::make_unique<TenantSlo>();
}

}  // namespace peakproof
