peakproof_library(audit RECURSE LINKS support)
