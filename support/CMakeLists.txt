peakproof_library(support RECURSE LINKS yaml-cpp::yaml-cpp spdlog::spdlog OpenSSL::SSL Boost::process Boost::url)
