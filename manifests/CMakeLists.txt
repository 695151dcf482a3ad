peakproof_library(manifests LINKS scenario)
