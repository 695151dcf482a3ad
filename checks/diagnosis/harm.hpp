#pragma once

#include "checks/diagnosis/inquiry.hpp"

namespace peakproof::diagnosis {

/// The first large stretch of failed or slow requests that meets a check's failure. `limit` is that check's, if it has
/// one.
std::optional<Harm> harm_to_requests(const Inquiry& inquiry, Span failure, const SloResult* limit);

/// The time in which a queue grew, up to a check's failure. `lag` is null for a queue that is not Kafka.
Harm harm_to_queue(const Inquiry& inquiry, Span failure, const ConsumerLag* lag);

}  // namespace peakproof::diagnosis
