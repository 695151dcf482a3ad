peakproof_library(kube LINKS clients)
