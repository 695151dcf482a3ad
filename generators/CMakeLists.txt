peakproof_library(generators HOT RECURSE LINKS clients support Boost::url
  OpenSSL::SSL PkgConfig::hdr_histogram PkgConfig::nghttp2 PkgConfig::uring)
