peakproof_library(clients LINKS scenario CURL::libcurl PostgreSQL::PostgreSQL PkgConfig::rdkafka
  $<LINK_ONLY:Boost::url> ${hiredis_library})
