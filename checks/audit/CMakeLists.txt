peakproof_library(audit RECURSE LINKS manifests)
