peakproof_library(scenario LINKS history)
