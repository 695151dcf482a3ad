peakproof_library(patch LINKS scenario_reader)
