peakproof_library(report LINKS checks)
