peakproof_library(manifests LINKS audit kube lab scenario)
