peakproof_library(generators HOT RECURSE LINKS clients support Boost::url PkgConfig::hdr_histogram)
