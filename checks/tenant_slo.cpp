#include <fmt/ranges.h>

#include "checks/facts/load.hpp"
#include "checks/http_slo.hpp"

namespace peakproof {
namespace {

class TenantSlo : public Check {
public:
    void describe(Fields& fields) override {
        slo_->describe(fields);
        fields.required("tenants", tenants_, "The tags that must each keep the SLO, whatever the others do.");
        fields.demand(!tenants_.empty(), "tenants", "needs at least one tag");
    }

    void declare(const Scenario& scenario, Needs& needs) const override { slo_->declare(scenario, needs); }

    CheckResult judge(const Run& run) const override {
        std::optional<CheckResult> worst;
        const auto gravity = [](const CheckResult& result) {
            return result.status == Status::fail ? 2 : result.status == Status::inconclusive ? 1 : 0;
        };
        for (const auto& tenant : tenants_) {
            auto result = slo_->judge(run, tenant);
            result.summary = fmt::format("for {}, {}", tenant, result.summary);
            if (!worst || gravity(result) > gravity(*worst)) worst = result;
        }
        const auto loudest = account(run, *worst);
        if (worst->status == Status::fail && !std::ranges::contains(tenants_, loudest)) {
            worst->cause = "tenant_starved";
            worst->condition = loudest + " sent the most";
            worst->fix =
                fmt::format("Give each tenant a token bucket, so that {} cannot take all the capacity.", loudest);
        }
        return answering("Is each customer served, whatever the others do?", {}, *worst);
    }

private:
    /// Adds what became of each tenant's work. Returns the tenant that sent the most.
    std::string account(const Run& run, CheckResult& result) const {
        std::map<std::string, std::int64_t> sent;
        for (const auto& window : run.history.all<LoadWindow>()) {
            if (window.load == slo_->load() && !window.tag.empty()) sent[window.tag] += window.scheduled;
        }
        json::object tenants;
        for (const auto& [tenant, count] : sent) {
            const auto total = merged(load_seconds(run.history, slo_->load(), tenant));
            const auto queued = total.latency.count_above(slo_->latency_limit().value_or(1s));
            const auto dropped = total.failed - total.shed;
            result.details.push_back(fmt::format("{}: {} accepted, {} rejected, {} dropped; {} queued past the limit.",
                                                 tenant, format_count(total.ok), format_count(total.shed),
                                                 format_count(dropped), format_count(queued)));
            tenants[tenant] = {
                {"accepted", total.ok}, {"rejected", total.shed}, {"dropped", dropped}, {"queued", queued}};
        }
        result.evidence["tenants"] = tenants;
        return sent.empty() ? ""
                            : std::ranges::max_element(sent, {}, [](const auto& entry) { return entry.second; })->first;
    }

    std::unique_ptr<SloJudge> slo_ = make_slo_judge();
    std::vector<std::string> tenants_;
};

}  // namespace

std::unique_ptr<Check> make_tenant_slo() {
    return std::make_unique<TenantSlo>();
}

}  // namespace peakproof
