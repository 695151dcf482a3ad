peakproof_library(observers LINKS generators kube)
