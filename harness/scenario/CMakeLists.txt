peakproof_library(scenario LINKS generators history)
