peakproof_library(observers LINKS clients history kube scenario)
