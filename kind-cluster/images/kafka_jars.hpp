#pragma once

#include "support/files.hpp"

namespace peakproof {

/// The folder that holds Apache Kafka's broker and its libraries. Maven fetches them on first use.
fs::path kafka_jars();

}  // namespace peakproof
