#pragma once

#include "checks/evidence/evidence.hpp"
#include "checks/outcome.hpp"

namespace peakproof {

/// The limits of http_slo, which tenant_slo puts on each tenant.
class SloJudge : public Part {
public:
    virtual const std::string& load() const = 0;
    virtual std::optional<Duration> latency_limit() const = 0;
    /// Otherwise every request could fail within its limits, and it judges only latency.
    virtual bool limits_failures() const = 0;
    /// With no tag, all of the load.
    virtual Outcome judge(Evidence& evidence, const std::optional<std::string>& tag, Figures& figures) const = 0;
};

std::unique_ptr<SloJudge> make_slo_judge();

}  // namespace peakproof
