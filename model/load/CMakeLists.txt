peakproof_library(load HOT LINKS support Boost::url PkgConfig::hdr_histogram)
