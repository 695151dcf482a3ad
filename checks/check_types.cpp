#include "checks/check_types.hpp"

#include "checks/verdict.hpp"

namespace peakproof {

using MakeCheck = std::unique_ptr<Check>();

MakeCheck make_db_connections, make_probes_gate_traffic, make_kafka_lag, make_scales_out, make_http_slo,
    make_nothing_lost, make_redis_memory;

namespace {

/// Gives any check the `waiver` key.
class Waivable : public Check {
public:
    explicit Waivable(std::unique_ptr<Check> check) : check_(std::move(check)) {}

    void describe(Fields& fields) override {
        check_->describe(fields);
        fields.optional("waiver", waiver_, "Accepts a failure of this check until a date.");
    }

    void declare(const Scenario& scenario, Needs& needs) const override { check_->declare(scenario, needs); }

    CheckResult judge(const Run& run) const override {
        auto result = check_->judge(run);
        result.waiver = waiver_;
        result.waived = waiver_ && result.status == Status::fail && waiver_->in_force(run.history.header);
        return result;
    }

private:
    std::unique_ptr<Check> check_;
    std::optional<Waiver> waiver_;
};

template <MakeCheck* make>
std::unique_ptr<Check> waivable() {
    return std::make_unique<Waivable>(make());
}

}  // namespace

std::vector<PartType<Check>> check_types() {
    return {
        {"db_connections", "PostgreSQL keeps its headroom and refuses no login.", waivable<make_db_connections>},
        {"probes_gate_traffic", "Pods get traffic only while they can serve it.", waivable<make_probes_gate_traffic>},
        {"kafka_lag", "A consumer group keeps up, drains, and completes its work.", waivable<make_kafka_lag>},
        {"scales_out", "The autoscaler adds pods in time, and they take load.", waivable<make_scales_out>},
        {"http_slo", "Latency and errors stay within limits in every window.", waivable<make_http_slo>},
        {"nothing_lost", "Every message reaches an output topic or table, once.", waivable<make_nothing_lost>},
        {"redis_memory", "Redis keeps its headroom, and refuses nothing.", waivable<make_redis_memory>},
    };
}

}  // namespace peakproof
