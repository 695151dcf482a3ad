peakproof_library(faults LINKS undo)
