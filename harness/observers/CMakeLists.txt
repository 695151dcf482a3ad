peakproof_library(observers LINKS clients)
