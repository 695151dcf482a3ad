peakproof_library(fixing LINKS patch report)
