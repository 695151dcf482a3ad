peakproof_library(gateway LINKS generators)
