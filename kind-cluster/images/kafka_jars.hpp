#pragma once

#include "support/files.hpp"

namespace peakproof {

/// The folder that holds Apache Kafka's broker and its libraries. Maven fetches them on first use.
fs::path kafka_jars();

/// The same, for the dependencies in any POM.
fs::path maven_jars(std::string_view pom);

}  // namespace peakproof
