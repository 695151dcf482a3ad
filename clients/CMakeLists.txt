peakproof_library(clients LINKS support CURL::libcurl PostgreSQL::PostgreSQL PkgConfig::rdkafka)
