peakproof_library(manifests LINKS audit kube scenario)
