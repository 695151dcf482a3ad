#pragma once

#include "harness/faults/fault_context.hpp"

namespace peakproof {

/// A fault that the gateway in front of a Service carries out. It lifts by itself when the CLI falls silent.
class GatewayFault : public Fault {
public:
    void describe(Fields& fields) override;
    void declare(const Scenario& /*scenario*/, Needs& needs) const override { needs.gateways.insert(service_); }
    std::optional<FaultTarget> target() const override { return FaultTarget{ObjectRef::service(service_)}; }
    void inject(FaultContext& context) const override;

protected:
    struct Order {
        std::string call;  ///< With no arguments, it lifts the fault.
        json::value arguments;
    };

    const std::string& service() const { return service_; }

private:
    virtual void describe_own(Fields& fields) = 0;
    virtual Order order(std::uint64_t seed) const = 0;
    /// What it did to the traffic, in words. Throws if that was nothing.
    virtual std::string effect(const GatewayTotals& totals) const = 0;

    std::string service_;
};

}  // namespace peakproof
