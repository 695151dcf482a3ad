peakproof_library(generators HOT RECURSE LINKS clients support Boost::url CURL::libcurl
  OpenSSL::SSL PkgConfig::nghttp2 PkgConfig::uring)
# Its back ends give the same names to their own parts.
set_target_properties(generators PROPERTIES UNITY_BUILD OFF)
