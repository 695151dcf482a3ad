#pragma once

#include <cstdint>
#include <string>

#include "clients/kafka_settings.hpp"
#include "generators/generator.hpp"
#include "generators/rate_plan.hpp"

namespace peakproof {

struct KafkaLoad {
    std::string topic;
    std::int64_t bytes = 100;

    void describe(Fields& fields);
};

void generate_kafka(const KafkaLoad& load, const kafka::Settings& settings, const RatePlan& plan,
                    const LoadContext& context);

}  // namespace peakproof
