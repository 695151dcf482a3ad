peakproof_library(undo LINKS agent)
